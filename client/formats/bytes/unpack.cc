#include "client/formats/bytes/unpack.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/bytes/archive.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/npy_header.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

class NotPacked final : public Unpacker {
 public:
  explicit NotPacked(Input input) : file_(PlainFile{std::move(input)}) {}

  absl::StatusOr<std::optional<PlainFile>> Next() override {
    return std::exchange(file_, std::nullopt);
  }

 private:
  std::optional<PlainFile> file_;
};

// Such as the files that macOS adds to an archive.
bool IsHidden(const std::string& path) { return StemOf(path).starts_with('.'); }

bool IsArray(const std::string& path) { return ExtensionOf(path) == ".npy"; }

// A pattern may leave out the folder, and an array's extension.
bool Matches(const std::string& pattern, const std::string& path) {
  const auto fits = [&pattern](const std::string& name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  return fits(path) || fits(path.substr(path.rfind('/') + 1)) ||
         (IsArray(path) && StemOf(path) == pattern);
}

class Packed final : public Unpacker {
 public:
  Packed(Input input, const FileOptions& options) : packed_(std::move(input)), options_(options) {}

  absl::Status Start() {
    WK_RETURN_IF_ERROR(packed_.MakeSeekable());
    WK_RETURN_IF_ERROR(ListFiles());
    const auto has = [this](const char* path) { return std::ranges::count(paths_, path) > 0; };
    if (has("xl/workbook.xml") || has("content.xml")) {
      return Invalid("{} is a workbook; save the sheet as CSV", packed_.name());
    }
    if (paths_.empty()) return Invalid("{} holds no files", packed_.name());
    arrays_ = std::ranges::all_of(paths_, IsArray);
    if (arrays_ && !options_.id_columns.empty()) {
      WK_ASSIGN_OR_RETURN(row_names_.ids, ReadNames(options_.id_columns[0]));
    }
    if (arrays_ && !options_.label_column.empty()) {
      WK_ASSIGN_OR_RETURN(row_names_.labels, ReadNames(options_.label_column));
    }
    const auto chosen =
        std::ranges::count_if(paths_, [this](auto& path) { return IsChosen(path); });
    if (chosen == 1 || (chosen > 1 && !options_.member.empty())) return absl::OkStatus();
    return AskForMember();
  }

  absl::StatusOr<std::optional<PlainFile>> Next() override {
    while (true) {
      WK_ASSIGN_OR_RETURN(const std::optional<std::string> path, archive_.NextFile());
      if (!path) return std::nullopt;
      if (IsChosen(*path)) return PlainFile{InputOf(archive_, *path), row_names_};
    }
  }

 private:
  absl::Status ListFiles() {
    Archive archive(packed_);
    while (true) {
      WK_ASSIGN_OR_RETURN(std::optional<std::string> path, archive.NextFile());
      if (!path) return absl::OkStatus();
      if (!IsHidden(*path)) paths_.push_back(*path);
      if (path->empty()) return absl::OkStatus();
    }
  }

  bool IsChosen(const std::string& path) const {
    if (path.empty()) return true;
    if (IsHidden(path)) return false;
    if (!options_.member.empty()) return Matches(options_.member, path);
    return std::ranges::count(name_arrays_, path) == 0;
  }

  Input InputOf(Archive& archive, const std::string& path) const {
    const std::string stem(StemOf(packed_.name()));
    if (path.empty()) return Input::FromStream(packed_.name(), stem, archive.Contents());
    std::string unpacked_name = path;
    // Arrays are called arr_0 or X in every file, so their ids need the file's name.
    if (ExtensionOf(packed_.name()) == ".npz") {
      unpacked_name = stem + (options_.member.empty() ? ".npy" : "." + path);
    }
    return Input::FromStream(packed_.name() + "/" + Printable(path), unpacked_name,
                             archive.Contents());
  }

  absl::StatusOr<std::vector<std::string>> ReadNames(const std::string& array) {
    Archive archive(packed_);
    while (true) {
      WK_ASSIGN_OR_RETURN(const std::optional<std::string> path, archive.NextFile());
      if (!path) {
        return Invalid("{} has no array {}; it holds {}", packed_.name(), Quoted(array), Listing());
      }
      if (!Matches(array, *path)) continue;
      name_arrays_.push_back(*path);
      Input input = InputOf(archive, *path);
      return ReadNpyAsText(input);
    }
  }

  std::string Listing() const {
    constexpr size_t kMostListed = 12;
    std::string text;
    for (size_t i = 0; i < std::min(paths_.size(), kMostListed); ++i) {
      text += (i == 0 ? "" : ", ") + Quoted(arrays_ ? StemOf(paths_[i]) : paths_[i]);
    }
    if (paths_.size() <= kMostListed) return text;
    return fmt::format("{} and {} more", text, FormatCount(paths_.size() - kMostListed));
  }

  absl::Status AskForMember() const {
    return Invalid("{} holds {}; give --member with the one to read, {}", packed_.name(), Listing(),
                   arrays_ ? "and --label-column or --id-column with an array of labels or ids"
                           : "or with a pattern such as '*.csv'");
  }

  Input packed_;
  const FileOptions& options_;
  Archive archive_{packed_};
  std::vector<std::string> paths_;
  bool arrays_ = false;  // Whether all of them are arrays, as in .npz.
  std::vector<std::string> name_arrays_;
  RowNames row_names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Unpacker>> Unpacker::Open(Input input, const FileOptions& options) {
  constexpr size_t kMarkBytes = 512;
  WK_ASSIGN_OR_RETURN(const std::string_view start, input.Peek(kMarkBytes));
  if (start.starts_with("\x93NUMPY") || !IsPacked(start)) {
    return std::make_unique<NotPacked>(std::move(input));
  }
  auto packed = std::make_unique<Packed>(std::move(input), options);
  WK_RETURN_IF_ERROR(packed->Start());
  return packed;
}

}  // namespace warpkin::formats
