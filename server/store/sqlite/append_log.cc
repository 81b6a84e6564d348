#include "server/store/sqlite/append_log.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {
namespace {

constexpr size_t kBytesToEndRow = size_t{1} << 20;
constexpr int kValuesInFill = 65'536;
// Added to each row's size, for the time that a row takes to read.
constexpr int64_t kRowOverhead = 256;

enum Column : uint8_t { kKey, kEntries, kChecksum };
enum Kind : uint8_t { kUntimedPoints, kTimedPoints, kFill };
enum HeaderField : uint8_t {
  kIncarnation,
  kKind,
  kChannels,
  kStart,
  kCount,
  kFirst,
  kExpiredTime,
  kHeaderFields
};
using Header = std::array<int64_t, kHeaderFields>;

// Neighbouring entries mostly agree, so a header is a byte with a bit for each field that differs
// from `previous`, and then the XOR of each such field as a varint.
void PutHeader(const Header& header, std::span<int64_t> previous, std::string& bytes) {
  std::array<char, 1 + 10 * kHeaderFields> buffer{};
  size_t size = 1;
  for (size_t i = 0; i < header.size(); ++i) {
    auto bits = static_cast<uint64_t>(header[i] ^ previous[i]);
    if (bits == 0) continue;
    previous[i] = header[i];
    buffer[0] = static_cast<char>(buffer[0] | (1 << i));
    for (; bits >= 0x80; bits >>= 7U) buffer[size++] = static_cast<char>(bits | 0x80U);
    buffer[size++] = static_cast<char>(bits);
  }
  bytes.append(buffer.data(), size);
}

// Turns the previous header into the next. False if the bytes end too soon.
bool TakeHeader(std::string_view& bytes, Header& header) {
  const auto changed = static_cast<uint8_t>(bytes.front());
  size_t size = 1;
  for (size_t i = 0; i < header.size(); ++i) {
    if ((changed >> i) % 2 == 0) continue;
    uint64_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80; shift += 7) {
      if (size == bytes.size() || shift >= 64) return false;
      byte = static_cast<uint8_t>(bytes[size++]);
      header[i] ^= static_cast<int64_t>((byte & 0x7FU) << shift);
    }
  }
  bytes.remove_prefix(size);
  return true;
}

// Takes `count` points of the entry, which has one channel after the other.
void TakeValues(std::string_view& bytes, int64_t count, LoggedPoints& points) {
  const size_t before = points.values.size();
  points.values.resize(before + count * points.channels);
  for (int channel = 0; channel < points.channels; ++channel) {
    for (int64_t i = 0; i < count; ++i) {
      double& value = points.values[before + i * points.channels + channel];
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes.remove_prefix(sizeof value);
    }
  }
}

// False if the entry is malformed.
bool TakeEntry(std::string_view& bytes, Header& header, LoggedRecordings& logged) {
  if (!TakeHeader(bytes, header)) return false;
  const int64_t count = header[kCount];
  const int64_t channels = header[kChannels];
  if (channels < 1 || channels > core::kMaxChannels || count < 0 || count > kValuesInFill) {
    return false;
  }
  const size_t time_bytes = header[kKind] == kTimedPoints ? count * sizeof(double) : 0;
  if (bytes.size() < count * channels * sizeof(double) + time_bytes) return false;

  LoggedChanges& changes = logged[header[kIncarnation]];
  changes.first = header[kFirst];
  changes.expired_time = DecodeNumber(header[kExpiredTime]);
  LoggedPoints& points = header[kKind] == kFill ? changes.fills.emplace_back() : changes.added;
  if (points.channels != channels || points.end() != header[kStart]) {
    points = {.start = header[kStart], .channels = static_cast<int>(channels)};
  }
  TakeValues(bytes, count, points);
  AppendNumbers(bytes.substr(0, time_bytes), points.times);
  bytes.remove_prefix(time_bytes);
  return true;
}

absl::StatusOr<Statement> SelectLastRowBefore(Connection& connection,
                                              const CollectionRow& collection) {
  return connection.Prepare("SELECT key, length(entries), checksum FROM " +
                            collection.appends_table() +
                            " WHERE key < ? ORDER BY key DESC LIMIT 1");
}

}  // namespace

core::Values LoggedPoints::ValuesFrom(int64_t position) const {
  core::Values result{.channels = channels};
  result.data.reserve((end() - position) * channels);
  for (int channel = 0; channel < channels; ++channel) {
    for (size_t i = (position - start) * channels + channel; i < values.size(); i += channels) {
      result.data.push_back(values[i]);
    }
  }
  return result;
}

std::span<const double> LoggedPoints::TimesFrom(int64_t position) const {
  return std::span(times).subspan(std::min<size_t>(position - start, times.size()));
}

absl::StatusOr<LogExtent> ReadLogExtent(Connection& connection, const CollectionRow& collection) {
  WK_ASSIGN_OR_RETURN(Statement last, SelectLastRowBefore(connection, collection));
  last.Bind({std::numeric_limits<int64_t>::max()});
  WK_ASSIGN_OR_RETURN(const bool found, last.Next());
  if (!found) return LogExtent();
  WK_ASSIGN_OR_RETURN(const int64_t start,
                      connection.Integer("SELECT min(key) FROM " + collection.appends_table()));
  return LogExtent{.start = start,
                   .end = last.Integer(kKey) + last.Integer(kEntries) + kRowOverhead,
                   .last_checksum = last.Integer(kChecksum)};
}

absl::StatusOr<bool> LogHolds(Connection& connection, const CollectionRow& collection,
                              const LogExtent& extent) {
  WK_ASSIGN_OR_RETURN(Statement last, SelectLastRowBefore(connection, collection));
  last.Bind({extent.end});
  WK_ASSIGN_OR_RETURN(const bool found, last.Next());
  return found && last.Integer(kChecksum) == extent.last_checksum;
}

absl::StatusOr<int64_t> ReadLog(Connection& connection, const CollectionRow& collection,
                                int64_t start, int64_t end, LoggedRecordings& logged) {
  // `key` is the rowid, unless the table's definition is damaged. It then reads as null, and the
  // rows must still be found, so that their checksums fail.
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.appends_table() +
                                         " WHERE rowid >= ? AND rowid < ? ORDER BY rowid"));
  row.Bind({start, end});
  int64_t damaged = 0;
  WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
    bool intact = row.Intact();
    Header header{};
    for (std::string_view bytes = row.Bytes(kEntries); intact && !bytes.empty();) {
      intact = TakeEntry(bytes, header, logged);
    }
    if (!intact) ++damaged;
    return absl::OkStatus();
  }));
  return damaged;
}

absl::Status DeleteLogBefore(Connection& connection, const CollectionRow& collection, int64_t end) {
  return connection.Run("DELETE FROM " + collection.appends_table() + " WHERE key < ?", {end});
}

absl::Status LogWriter::AddPoints(const core::Recording& recording, core::PositionRange range) {
  const bool timed = recording.clock() != core::Clock::kNone;
  return AddEntry(recording, range, timed ? kTimedPoints : kUntimedPoints);
}

absl::Status LogWriter::AddFill(const core::Recording& recording, core::PositionRange range) {
  const int64_t step = kValuesInFill / recording.channels();
  for (int64_t start = range.start; start < range.end; start += step) {
    WK_RETURN_IF_ERROR(AddEntry(recording, {start, std::min(start + step, range.end)}, kFill));
  }
  return absl::OkStatus();
}

absl::Status LogWriter::AddEntry(const core::Recording& recording, core::PositionRange range,
                                 int64_t kind) {
  const int64_t count = range.end - range.start;
  if (row_.empty()) header_.assign(kHeaderFields, 0);
  PutHeader({recording.incarnation(), kind, recording.channels(), range.start, count,
             recording.first(), EncodeNumber(recording.expired_time())},
            header_, row_);
  numbers_.resize(count * recording.channels());
  for (int channel = 0; channel < recording.channels(); ++channel) {
    recording.Read(channel, range.start, std::span(numbers_).subspan(channel * count, count));
  }
  for (int64_t position = range.start; kind == kTimedPoints && position < range.end; ++position) {
    numbers_.push_back(recording.TimeAt(position));
  }
  row_.append(EncodeNumbers(numbers_).bytes);
  return row_.size() < kBytesToEndRow ? absl::OkStatus() : WriteRow();
}

absl::Status LogWriter::WriteRow() {
  WK_ASSIGN_OR_RETURN(
      Statement add,
      connection_.Prepare("INSERT INTO " + collection_.appends_table() + " VALUES (?,?,?)"));
  WK_RETURN_IF_ERROR(add.RunWithChecksum({extent_.end, Blob{row_}}));
  extent_.end += std::ssize(row_) + kRowOverhead;
  row_.clear();
  return absl::OkStatus();
}

absl::StatusOr<int64_t> LogWriter::Finish() {
  if (!row_.empty()) WK_RETURN_IF_ERROR(WriteRow());
  return extent_.bytes();
}

}  // namespace warpkin::server
