#include "client/cli/queries.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "client/base/errors.h"
#include "client/cli/file_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

// Reads "1,2,3", with ':' between channels.
absl::StatusOr<Values> ParseValues(std::string_view text) {
  Values values = {.channels = 0};
  size_t length = 0;
  for (const auto channel : absl::StrSplit(std::string(text), ':')) {
    size_t position = 0;
    for (const auto cell : absl::StrSplit(channel, ',')) {
      const absl::StatusOr<double> value = ParseReal(std::string(absl::StripAsciiWhitespace(cell)));
      if (!value.ok()) {
        return Invalid("position {}: {}", position, std::string(value.status().message()));
      }
      values.data.push_back(*value);
      ++position;
    }
    if (values.channels == 0) length = position;
    if (position != length) {
      return Invalid("channel {} has length {}, but channel 0 has {}", values.channels, position,
                     length);
    }
    ++values.channels;
  }
  return values;
}

}  // namespace

void Queries::DeclareOutside(Flags& flags) {
  flags.Add("--query", &paths_, "Every series of a file, or of standard input for '-'")
      .Value("FILE");
  const auto read = [this](const std::string& text) -> absl::Status {
    WK_ASSIGN_OR_RETURN(values_.emplace_back(), ParseValues(text));
    return absl::OkStatus();
  };
  flags.AddParsed("--values", read, "One series, with ':' between channels")
      .Value("1,2,3")
      .Repeated();
}

void Queries::DeclareReading(Flags& flags) { AddFileFlags(flags, file_options_); }

Flag& Queries::DeclareStored(Flags& flags, std::string name, std::string help) {
  return flags.Add(std::move(name), &ids_, std::move(help));
}

absl::Status Queries::Require() const {
  if (!empty()) return absl::OkStatus();
  return Invalid("no query: give --query FILE, --values 1,2,3 or --id ID");
}

absl::StatusOr<std::optional<Query>> Queries::Next() {
  if (ids_taken_ < ids_.size()) {
    const std::string& id = ids_[ids_taken_];
    ++ids_taken_;
    return Remember(id, "", {.id = id});
  }
  if (values_taken_ < values_.size()) {
    const size_t index = values_taken_;
    ++values_taken_;
    return Remember(fmt::format("values:{}", index), "", {.values = values_[index]});
  }
  WK_ASSIGN_OR_RETURN(std::optional<Series> series, files_.Next());
  if (!series) {
    all_taken_ = true;
    return std::nullopt;
  }
  return Remember(std::move(series->id), std::move(series->label),
                  {.values = std::move(series->values)});
}

bool Queries::RefusesOnlyErrorRate(const absl::Status& status) const {
  const absl::MutexLock lock(&mutex_);
  return absl::IsFailedPrecondition(status) && all_taken_ && answered_ > 0 && unanswered_.empty();
}

Query Queries::Remember(std::string name, std::string label, Query query) {
  if (send_labels_) query.label = label;
  const absl::MutexLock lock(&mutex_);
  unanswered_.push_back({std::move(name), std::move(label), keep_values_ ? query : Query()});
  share_read_ = files_.fraction_read();
  return query;
}

NamedQuery Queries::Answered(Console& console) {
  absl::ReleasableMutexLock lock(&mutex_);
  const auto read = static_cast<double>(answered_ + unanswered_.size());
  const auto expected = static_cast<uint64_t>(share_read_ > 0 ? read / share_read_ : 0);
  NamedQuery named = std::move(unanswered_.at(0));
  unanswered_.pop_front();
  ++answered_;
  const uint64_t answered = answered_;
  lock.Release();
  console.Progress("queries", answered, expected);
  return named;
}

absl::StatusOr<std::vector<NamedQuery>> Queries::ReadAll(Console& console, size_t limit) {
  KeepValues();
  std::vector<NamedQuery> all;
  while (all.size() < limit) {
    WK_ASSIGN_OR_RETURN(const std::optional<Query> query, Next());
    if (!query) break;
    all.push_back(Answered(console));
  }
  Warn(console);
  return all;
}

void Queries::Warn(Console& console) const {
  for (const formats::FileSummary& file : files_.finished()) NoteWarnings(console, file);
}

}  // namespace warpkin::cli
