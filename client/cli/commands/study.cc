#include <algorithm>

#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "client/base/output_file.h"
#include "client/cli/command.h"
#include "client/report/studies/studies.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

// 16 times this is as long as a series may be.
constexpr int kMostBaseLength = 6'250;

class StudyCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("STUDY", &study_, "Ratanamahatana and Keogh's on DTW, or Bernecker et al.'s on SNN")
        .Choices({"warping", "rankings"})
        .Required();
    flags.Add("FOLDER", &folder_,
              "Holds SET/SET_TRAIN.tsv and SET/SET_TEST.tsv, as the UCR archive does");
    flags.Add("-o,--output", &path_, "Also write an HTML page with the figures").Value("FILE");
    flags
        .Add("--part", &parts_, "Run only this: windows, lengths or growth; measures, noise or mix")
        .Value("PART");
    flags.Add("--set", &sets_, "Use this set of the folder, or generator, in place of the paper's")
        .Value("SET");
    flags.Add("--seed", &seed_, "For generated series and noise (default 0)").Value("N");
    flags.Group("For rankings");
    flags.Add("--measure", &ranking_.measures, "Compare only this measure").Value("MEASURE");
    flags
        .Add("--base-length", &base_length_,
             "Points in a series before noise lengthens it; 0 keeps its own (default 64)")
        .Value("N");
    flags.Example("Repeat the study of DTW", "study warping UCRArchive_2018 -o warping.html");
    flags.Example("Compare the measures on generated data",
                  "study rankings --part measures --set cbf");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const std::vector<report::StudyPart> parts, ChooseParts());
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    report::ScratchCollection scratch(client, context.ShowProgress(), folder_, seed_);
    for (const report::StudyPart& part : parts) {
      for (const std::string& set : part.sets) WK_RETURN_IF_ERROR(scratch.CheckExists(set));
    }
    std::unique_ptr<OutputFile> file;
    if (!path_.empty()) {
      WK_ASSIGN_OR_RETURN(file, OutputFile::Open(path_));
    }
    context.Note(fmt::format("Working in the collection {}, which is dropped at the end.",
                             scratch.remote().name));
    report::Page page(study_ == "warping"
                          ? "“Everything you know about Dynamic Time Warping is Wrong”, repeated"
                          : "“Quality of Similarity Rankings in Time Series”, repeated");
    for (const report::StudyPart& part : parts) {
      WK_RETURN_IF_ERROR(part.run(scratch, part.sets, page));
      if (path_ != "-") context.Print(page.TakeTables(context.json()));
      WK_RETURN_IF_ERROR(context.Flush());
    }
    if (file == nullptr) return absl::OkStatus();
    WK_RETURN_IF_ERROR(file->Write(page.Html()));
    return file->Commit();
  }

 private:
  absl::StatusOr<std::vector<report::StudyPart>> ChooseParts() {
    const bool warping = study_ == "warping";
    if (warping && (!ranking_.measures.empty() || base_length_.has_value())) {
      return Invalid("--measure and --base-length are for the rankings study");
    }
    ranking_.base_length = base_length_.value_or(ranking_.base_length);
    if (ranking_.base_length > kMostBaseLength) {
      return Invalid("--base-length is at most {}", kMostBaseLength);
    }
    std::vector<report::StudyPart> parts =
        warping ? report::WarpingStudy() : report::RankingStudy(ranking_);
    std::vector<std::string> names;
    for (report::StudyPart& part : parts) {
      names.push_back(part.name);
      if (!sets_.empty()) part.sets = sets_;
    }
    for (const std::string& name : parts_) {
      if (std::ranges::count(names, name) > 0) continue;
      return Invalid("the {} study has no part \"{}\"; it has {}", study_, name,
                     absl::StrJoin(names, ", "));
    }
    std::erase_if(parts, [&](const report::StudyPart& part) {
      return !parts_.empty() && std::ranges::count(parts_, part.name) == 0;
    });
    return parts;
  }

  std::string study_;
  std::string folder_ = ".";
  std::string path_;
  std::vector<std::string> parts_;
  std::vector<std::string> sets_;
  uint64_t seed_ = 0;
  std::optional<int> base_length_;
  report::RankingOptions ranking_;
};

}  // namespace

std::unique_ptr<Command> MakeStudy() { return std::make_unique<StudyCommand>(); }

}  // namespace warpkin::cli
