#include "client/base/output_file.h"
#include "client/cli/command.h"
#include "client/cli/shared_flags.h"
#include "client/report/collection_report.h"

namespace warpkin::cli {
namespace {

class ReportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, collection_);
    flags.Add("-o,--output", &path_, "The HTML page to write").Value("FILE").Required();
    AddSampleFlags(flags, options_.sample);
    flags.Group(kSettingsGroup);
    AddParameterFlags(flags, options_.parameters);
    AddWindowFlag(flags, options_.parameters);
    flags.Example("Find the settings that suit a labelled collection",
                  "report gestures -o gestures.html");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(path_));
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    const report::RemoteCollection remote{client, collection_, context.ShowProgress()};
    WK_ASSIGN_OR_RETURN(report::Page page, report::ReportOn(remote, options_));
    WK_RETURN_IF_ERROR(file->Write(page.Html()));
    if (path_ != "-") context.Print(page.TakeTables(context.json()));
    return file->Commit();
  }

 private:
  std::string collection_;
  std::string path_;
  CompareOptions options_{.sample = {.size = 1'000}};
};

}  // namespace

std::unique_ptr<Command> MakeReport() { return std::make_unique<ReportCommand>(); }

}  // namespace warpkin::cli
