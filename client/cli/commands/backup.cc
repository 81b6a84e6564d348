#include <sys/stat.h>

#include <cstdint>
#include <string>

#include "client/base/json.h"
#include "client/base/output_file.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class BackupCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("FILE", &path_, "Where to save the copy, or '-' for standard output").Required();
    flags.Example("Copy every collection while the server runs", "backup monday.db");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    umask(S_IRWXG | S_IRWXO);  // The copy is as private as the store.
    WK_ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> file,
                        OutputFile::Open(path_, OutputFile::Permissions::kNew));
    uint64_t size = 0;
    WK_RETURN_IF_ERROR(client.Backup([&](const std::string& bytes) {
      size += bytes.size();
      context.Progress("bytes saved", size, 0);
      return file->Write(bytes);
    }));
    WK_RETURN_IF_ERROR(file->Commit());
    if (path_ == "-") return absl::OkStatus();
    context.PrintEither(Json().Field("file", path_).Field("bytes", size),
                        fmt::format("saved {} to {}\n", FormatBytes(size), Printable(path_)));
    return absl::OkStatus();
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> MakeBackup() { return std::make_unique<BackupCommand>(); }

}  // namespace warpkin::cli
