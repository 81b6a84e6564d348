#include "client/base/output_file.h"
#include "client/cli/command.h"
#include "client/cli/discoveries.h"
#include "client/cli/patterns.h"
#include "client/cli/shared_flags.h"
#include "client/report/collection_report.h"
#include "client/report/discovery_report.h"

namespace warpkin::cli {
namespace {

class ReportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, collection_);
    flags.Add("-o,--output", &path_, "The HTML page to write").Value("FILE").Required();
    AddSampleFlags(flags, options_.sample);
    flags.Group("For recordings");
    AddItemLengthFlag(flags, discovery_);
    AddRangeFlags(flags, discovery_.scope.times, discovery_.scope.positions);
    flags.Group(kSettingsGroup);
    AddParameterFlags(flags, options_.parameters);
    AddWindowFlag(flags, options_.parameters);
    flags.Example("Find the settings that suit a labelled collection",
                  "report gestures -o gestures.html");
    flags.Example("See what is in recordings or unlabelled series", "report ecg -o ecg.html");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(path_));
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    const report::RemoteCollection remote{client, collection_, context.ShowProgress()};
    WK_ASSIGN_OR_RETURN(report::Page page, MakePage(remote));
    WK_RETURN_IF_ERROR(file->Write(page.Html()));
    if (path_ != "-") context.Print(page.TakeTables(context.json()));
    return file->Commit();
  }

 private:
  absl::StatusOr<report::Page> MakePage(const report::RemoteCollection& remote) {
    WK_ASSIGN_OR_RETURN(const bool labelled, report::HasClasses(remote));
    // The server refuses a length or a range for series, which must not pass unnoticed.
    if (labelled && !discovery_.length && !IsNarrowed(discovery_.scope)) {
      return report::ReportOn(remote, options_);
    }
    discovery_.comparison = options_.parameters;
    return report::DiscoverIn(remote, discovery_);
  }

  std::string collection_;
  std::string path_;
  CompareOptions options_{.sample = {.size = 1'000}};
  DiscoveryOptions discovery_;
};

}  // namespace

std::unique_ptr<Command> MakeReport() { return std::make_unique<ReportCommand>(); }

}  // namespace warpkin::cli
