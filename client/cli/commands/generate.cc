#include "client/formats/generate.h"

#include "client/base/errors.h"
#include "client/cli/command.h"
#include "client/cli/destination.h"
#include "client/formats/writers/series_writer.h"

namespace warpkin::cli {
namespace {

// A series is made whole in memory.
constexpr int64_t kMostValues = 200'000'000;

class GenerateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("KIND", &kind_, "Cylinder-bell-funnel, random walks, control charts or two patterns")
        .Choices(formats::GeneratorNames())
        .Required();
    flags.Add("-n,--count", &count_, "How many series (default: 1000)").Value("N");
    flags.Add("--length", &length_, "Points in each (default: 128; walk 256; control-chart 60)")
        .Value("N");
    flags.Add("--channels", &channels_, "Channels in each (default: 1)").Value("N");
    flags.Add("--seed", &seed_, "The same seed gives the same series on every machine (default: 1)")
        .Value("N");
    destination_.Declare(flags);
    flags.Example("Labelled sample data", "generate cbf -n 3000 -o shapes.tsv");
    flags.Example("Queries that differ from it", "generate cbf -n 10 --seed 2 -o queries.tsv");
    flags.Example("One long recording", "generate walk -n 1 --length 1000000 -o walk.npy");
  }

  absl::Status Run(Context& context) override {
    const formats::Generator generator = formats::GeneratorNamed(kind_).value();
    const int length = length_.value_or(formats::CustomaryLength(generator));
    if (count_ < 1 || length < 1 || channels_ < 1) {
      return Invalid("--count, --length and --channels must be at least 1");
    }
    if (int64_t{length} * channels_ > kMostValues) {
      return Invalid("--length times --channels may be {} at most", FormatCount(kMostValues));
    }
    WK_ASSIGN_OR_RETURN(const formats::WriteFormat format,
                        formats::ChooseWriteFormat(destination_.path, destination_.format));
    const formats::Outline outline{.count = count_,
                                   .longest = length,
                                   .channels = channels_,
                                   .labels = generator != formats::Generator::kWalk};
    WK_ASSIGN_OR_RETURN(formats::SeriesWriter writer,
                        formats::SeriesWriter::Open(destination_.path, format, outline));
    for (int64_t index = 0; index < count_; ++index) {
      Series series = formats::Generate(generator, seed_, index, length, channels_);
      series.id = fmt::format("{}-{}:{}", kind_, seed_, index);
      WK_RETURN_IF_ERROR(writer.Add(series));
      context.Progress("generating", index + 1, count_);
    }
    WK_RETURN_IF_ERROR(writer.Commit());
    if (format == formats::WriteFormat::kNpy && outline.labels) {
      context.Note("an array holds no labels; .tsv, .csv and .jsonl do");
    }
    destination_.PrintSaved(context, count_, "series");
    return absl::OkStatus();
  }

 private:
  std::string kind_;
  int64_t count_ = 1'000;
  std::optional<int> length_;
  int channels_ = 1;
  int64_t seed_ = 1;
  Destination destination_;
};

}  // namespace

std::unique_ptr<Command> MakeGenerate() { return std::make_unique<GenerateCommand>(); }

}  // namespace warpkin::cli
