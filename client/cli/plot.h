#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/base/errors.h"
#include "client/base/output_file.h"
#include "client/cli/console.h"
#include "client/cli/flags.h"
#include "client/cli/queries.h"

namespace warpkin::cli {

// The flag --plot.
class PlotFile {
 public:
  void Declare(Flags& flags, std::string help) {
    const auto read = [this](const std::string& path) {
      path_ = path;
      return path.ends_with(".svg") ? absl::OkStatus() : Invalid("expected a name ending in .svg");
    };
    flags.AddParsed("--plot", read, std::move(help)).Value("FILE.svg");
  }

  bool wanted() const { return !path_.empty(); }

  // `what` is what the note calls the picture.
  absl::Status Write(Console& console, const std::string& svg,
                     const std::string& what = "a picture") const {
    WK_RETURN_IF_ERROR(WriteFile(path_, svg));
    console.Note("saved " + what + " to " + path_);
    return absl::OkStatus();
  }

 private:
  std::string path_;
};

// That flag, and the first query of a command with its reply, which is what gets drawn.
template <typename Reply>
class Plot : public PlotFile {
 public:
  // `named` must hold its query.
  void Offer(const NamedQuery& named, const Reply& reply) {
    if (!wanted()) return;
    if (!first_) first_.emplace(named, reply);
    ++offered_;
  }

  // `draw` makes the picture from a NamedQuery and a Reply.
  template <typename Draw>
  absl::Status Save(Console& console, const Draw& draw) const {
    if (!first_) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const std::string picture, draw(first_->first, first_->second));
    return Write(console, picture, offered_ > 1 ? "a picture of the first query" : "a picture");
  }

 private:
  uint64_t offered_ = 0;
  std::optional<std::pair<NamedQuery, Reply>> first_;
};

}  // namespace warpkin::cli
