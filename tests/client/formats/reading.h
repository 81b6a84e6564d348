#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/formats/bytes/input.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/reader.h"
#include "common/status_macros.h"

// Reads files from memory, and spells the outcome as short text that a test can compare.
namespace warpkin::formats {

template <class Item>
struct Contents {
  std::vector<Item> items;
  FileSummary summary;
};

// All that a file holds, which may be packed, with the summary of its last part.
template <class Item>
absl::StatusOr<Contents<Item>> ReadAll(absl::StatusOr<Input> input,
                                       const FileOptions& options = {}) {
  WK_RETURN_IF_ERROR(input.status());
  WK_ASSIGN_OR_RETURN(const auto unpacker, Unpacker::Open(*std::move(input), options));
  Contents<Item> contents;
  while (true) {
    WK_ASSIGN_OR_RETURN(std::optional<PlainFile> file, unpacker->Next());
    if (!file) return contents;
    WK_ASSIGN_OR_RETURN(const auto reader, OpenReader<Item>(*std::move(file), options));
    while (true) {
      WK_ASSIGN_OR_RETURN(std::optional<Item> item, reader->Next());
      if (!item) break;
      contents.items.push_back(*std::move(item));
    }
    contents.summary = reader->summary();
  }
}

inline std::string Spell(const TagValue& tag) {
  if (const auto* text = std::get_if<std::string>(&tag)) return "'" + *text + "'";
  const auto* whole = std::get_if<int64_t>(&tag);
  return whole != nullptr ? std::to_string(*whole) : PlainNumber(std::get<double>(tag));
}

// Such as "a [x] {n=1} <u> <v> 1 2 | 3 4": id, label, tags, channels' names and their values.
template <class Item>
std::string Spell(const Item& item) {
  std::string text = item.id;
  if (!item.label.empty()) text += " [" + item.label + "]";
  for (const auto& [key, value] : item.tags) text += " {" + key + "=" + Spell(value) + "}";
  for (const std::string& name : item.values.channel_names) text += " <" + name + ">";
  for (int64_t i = 0; const double value : item.values.data) {
    if (i > 0 && i % item.values.length() == 0) text += " |";
    text += " " + (std::isnan(value) ? "_" : PlainNumber(value));
    ++i;
  }
  if constexpr (std::same_as<Item, RecordingPiece>) {
    text += " from " + std::to_string(item.start.value_or(-1));
    for (const double time : item.times) text += " @" + FormatTime(time, item.clock);
  }
  return text;
}

// The items split by "; ", then each warning after " ! "; or else "refused: " and the message.
template <class Item>
std::string Spell(const absl::StatusOr<Contents<Item>>& contents) {
  if (!contents.ok()) return "refused: " + std::string(contents.status().message());
  std::string text;
  for (const Item& item : contents->items) text += (text.empty() ? "" : "; ") + Spell(item);
  for (const std::string& warning : Warnings(contents->summary)) text += " ! " + warning;
  return text;
}

// The bytes of a .npy file.
template <typename T>
std::string Npy(const std::string& type, const std::string& shape, const std::vector<T>& items,
                bool fortran = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  std::string bytes =
      std::string("\x93NUMPY") + std::string{1, 0, static_cast<char>(header.size()), 0} + header;
  for (const T item : items) {
    auto raw = std::bit_cast<std::array<char, sizeof(T)>>(item);
    if ((type[0] == '>') != (std::endian::native == std::endian::big)) std::ranges::reverse(raw);
    bytes.append(raw.data(), raw.size());
  }
  return bytes;
}

inline std::string Read(const std::string& name, std::string_view bytes,
                        const FileOptions& options = {}) {
  return Spell(ReadAll<Series>(Input::FromBytes(name, bytes), options));
}

inline std::string ReadRecordings(const std::string& name, std::string_view bytes,
                                  const FileOptions& options = {}) {
  return Spell(ReadAll<RecordingPiece>(Input::FromBytes(name, bytes), options));
}

}  // namespace warpkin::formats
