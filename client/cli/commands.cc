#include <array>

#include "client/cli/command.h"

namespace warpkin::cli {

// Each is defined in its file under commands/.
std::unique_ptr<Command> MakeAnomalies();
std::unique_ptr<Command> MakeBackup();
std::unique_ptr<Command> MakeClassify();
std::unique_ptr<Command> MakeCluster();
std::unique_ptr<Command> MakeCreate();
std::unique_ptr<Command> MakeDelete();
std::unique_ptr<Command> MakeDistance();
std::unique_ptr<Command> MakeDrop();
std::unique_ptr<Command> MakeEvaluate();
std::unique_ptr<Command> MakeExport();
std::unique_ptr<Command> MakeFind();
std::unique_ptr<Command> MakeGenerate();
std::unique_ptr<Command> MakeGet();
std::unique_ptr<Command> MakeGraph();
std::unique_ptr<Command> MakeImport();
std::unique_ptr<Command> MakeInfo();
std::unique_ptr<Command> MakeList();
std::unique_ptr<Command> MakeMatrix();
std::unique_ptr<Command> MakeMeasures();
std::unique_ptr<Command> MakeMotifs();
std::unique_ptr<Command> MakeProfile();
std::unique_ptr<Command> MakeRelabel();
std::unique_ptr<Command> MakeReport();
std::unique_ptr<Command> MakeRestore();
std::unique_ptr<Command> MakeSearch();
std::unique_ptr<Command> MakeSplit();
std::unique_ptr<Command> MakeStatus();
std::unique_ptr<Command> MakeStudy();
std::unique_ptr<Command> MakeSweep();
std::unique_ptr<Command> MakeTrim();
std::unique_ptr<Command> MakeTune();
std::unique_ptr<Command> MakeUpdate();
std::unique_ptr<Command> MakeWatch();

std::span<const CommandEntry> AllCommands() {
  static constexpr auto kCommands = std::to_array<CommandEntry>({
      {"Collections", "create", "Make an empty collection; 'import' makes one too", MakeCreate},
      {"Collections", "list", "List the collections, or the series of one", MakeList},
      {"Collections", "info", "Describe a collection", MakeInfo},
      {"Collections", "update", "Change a collection's settings or retention", MakeUpdate},
      {"Collections", "drop", "Remove a collection", MakeDrop},
      {"Data", "import", "Read series or recordings from files", MakeImport},
      {"Data", "split", "Cut stored recordings into a series for each day or window", MakeSplit},
      {"Data", "export", "Save a collection to a file", MakeExport},
      {"Data", "generate", "Make seeded sample data", MakeGenerate},
      {"Data", "get", "Show series, or a range of a recording", MakeGet},
      {"Data", "relabel", "Change labels and tags", MakeRelabel},
      {"Data", "delete", "Delete series or recordings", MakeDelete},
      {"Data", "trim", "Let the oldest points of recordings expire", MakeTrim},
      {"Search", "search", "Find the nearest series", MakeSearch},
      {"Search", "find", "Find a pattern anywhere in long recordings", MakeFind},
      {"Search", "profile", "Measure a pattern at every start, to choose a limit", MakeProfile},
      {"Search", "watch", "Report each match of a pattern as points arrive", MakeWatch},
      {"Search", "distance", "Measure and align two series", MakeDistance},
      {"Search", "matrix", "Save a matrix of distances", MakeMatrix},
      {"Search", "graph", "Build the neighbour graph for SNN searches, or drop it", MakeGraph},
      {"Search", "measures", "List the measures and their parameters", MakeMeasures},
      {"Discovery", "cluster", "Find what kinds of series there are", MakeCluster},
      {"Discovery", "motifs", "Find what repeats: the closest pairs", MakeMotifs},
      {"Discovery", "anomalies", "Find what is unusual: the farthest from all else", MakeAnomalies},
      {"Evaluation", "classify", "Label series by their nearest neighbours", MakeClassify},
      {"Evaluation", "evaluate", "Score a collection: leave-one-out error and ROC AUC",
       MakeEvaluate},
      {"Evaluation", "tune", "Find the best window, or all the best settings", MakeTune},
      {"Evaluation", "sweep", "Find the best S for shared nearest neighbours", MakeSweep},
      {"Evaluation", "report", "Write a page of the best settings, or of discoveries", MakeReport},
      {"Evaluation", "study", "Repeat a published study of DTW or of SNN", MakeStudy},
      {"Server", "status", "Check that the server answers", MakeStatus},
      {"Server", "backup", "Save a consistent copy of the server's store", MakeBackup},
      {"Server", "restore", "Load a backup, whole or one collection", MakeRestore},
  });
  return kCommands;
}

}  // namespace warpkin::cli
