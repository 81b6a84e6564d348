"""What calls return. Each result has `to_pandas()`, a short `repr`, and a view in notebooks."""

from warpkin.results.advice import MeasureComparison, MeasureScores, Omission, Recommendation
from warpkin.results.clusters import Clustering
from warpkin.results.common import Comparison, Report, Settings, Snn
from warpkin.results.discovery import Anomalies, Motifs
from warpkin.results.evaluation import (
    Candidate,
    CandidateList,
    Classification,
    Evaluation,
    Sweep,
    Trial,
    Tuning,
)
from warpkin.results.measures import Measure, MeasureList, Parameter
from warpkin.results.recordings import Appended, Items, Matches, MatchesBatch, Profile, Recording
from warpkin.results.search import (
    Distance,
    DistanceMatrix,
    GraphBuild,
    Neighbors,
    NeighborsBatch,
    Prepared,
)
from warpkin.results.split import Split, Windows
from warpkin.results.storage import (
    CollectionInfo,
    CollectionList,
    Graph,
    Imported,
    Node,
    Relabelled,
    SeriesInfo,
    SeriesList,
    SeriesSet,
    Status,
    Written,
)

__all__ = [
    "Anomalies",
    "Appended",
    "Candidate",
    "CandidateList",
    "Classification",
    "Clustering",
    "CollectionInfo",
    "CollectionList",
    "Comparison",
    "Distance",
    "DistanceMatrix",
    "Evaluation",
    "Graph",
    "GraphBuild",
    "Imported",
    "Items",
    "Matches",
    "MatchesBatch",
    "Measure",
    "MeasureComparison",
    "MeasureList",
    "MeasureScores",
    "Motifs",
    "Neighbors",
    "NeighborsBatch",
    "Node",
    "Omission",
    "Parameter",
    "Prepared",
    "Profile",
    "Recommendation",
    "Recording",
    "Relabelled",
    "Report",
    "SeriesInfo",
    "SeriesList",
    "SeriesSet",
    "Settings",
    "Snn",
    "Split",
    "Status",
    "Sweep",
    "Trial",
    "Tuning",
    "Windows",
    "Written",
]
