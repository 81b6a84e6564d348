#include "client/cli/destination.h"

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/formats/writers/series_writer.h"

namespace warpkin::cli {

void Destination::Declare(Flags& flags) {
  flags.Add("-o,--output", &path, "A .jsonl, .npy, .csv or .tsv file (default: standard output)")
      .Value("FILE");
  flags.Add("--format", &format, "The format, if the file's name does not give it (default: jsonl)")
      .Choices(formats::WriteFormatNames());
}

void Destination::PrintSaved(Context& context, int64_t count, const char* noun) const {
  if (path == "-") return;
  context.PrintEither(Json().Field("file", path).Field("series_count", count),
                      "wrote " + Counted(count, noun) + " to " + Printable(path) + "\n");
}

}  // namespace warpkin::cli
