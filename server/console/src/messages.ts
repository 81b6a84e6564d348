// The fields of proto/warpkin/v1 that the console reads, as JSON has them.

/** A 64-bit integer. */
export type Int = string;
/** A number, "NaN" or "Infinity". */
export type Double = number | string;
export type Clock = "CLOCK_UNSPECIFIED" | "CLOCK_NUMBERS" | "CLOCK_UTC";

export interface Comparison {
  measure: string;
  window: string;
  description: string;
  [parameter: string]: string | number | undefined;
}

export interface Settings {
  comparison: Comparison;
  normalize: string;
  channels: number;
  channel_names: string[];
  description: string;
}

export interface Collection {
  name: string;
  kind: "COLLECTION_KIND_SERIES" | "COLLECTION_KIND_RECORDINGS";
  settings: Settings;
  series_count: Int;
  point_count: Int;
  memory_bytes: Int;
}

export interface Measure {
  name: string;
  description: string;
  takes_window: boolean;
  parameters: {
    name: string;
    description: string;
    default_value: number;
    default_needs_z: boolean;
  }[];
}

export interface Memory {
  memory_bytes: Int;
  memory_budget_bytes: Int;
}

export interface ClusterNode extends Memory {
  address: string;
  shard: string;
  live: boolean;
  trouble: string;
  lag_seconds: number;
}

export interface Status extends Memory {
  version: string;
  threads: number;
  uptime_seconds: number;
  read_only: boolean;
  vector_target: string;
  nodes: ClusterNode[];
  missing_shards: string[];
}

export interface SeriesInfo {
  id: string;
  label: string;
  tags: Record<string, { text?: string; number?: number; integer?: Int }>;
  length: Int;
  first_position: Int;
  clock: Clock;
}

export interface Report {
  candidates: Int;
  stages: { name: string; pruned: Int }[];
  completed: Int;
  cells_computed: Int;
  cells_full: Int;
  seconds: number;
}

export interface Progress {
  phase: string;
  done: Int;
  total: Int;
}

export interface Path {
  a: number[];
  b: number[];
}

export interface Neighbor {
  id: string;
  label: string;
  distance: Double;
  shared: number;
}

export interface Match {
  id: string;
  label: string;
  start: Int;
  end: Int;
  distance: number;
  clock: Clock;
  start_time?: number;
}

export interface Outline {
  info: SeriesInfo;
  starts: Int[];
  end: Int;
  least: Double[];
  greatest: Double[];
  times: number[];
}

export interface Coverage {
  length: Int;
  note: string;
  report: Report;
  settings: Settings;
}

export interface SeriesCluster {
  size: Int;
  representative: string;
  average: number[];
  quality: number;
}

export interface Candidate {
  comparison: Comparison;
  normalize: string;
  query_count: Int;
  loo_error: Double;
  smoothed_error: number;
}

/** The reply of each method. A stream's summary is set in its last message. */
export interface Methods {
  GetStatus: Status;
  ListMeasures: { measures: Measure[] };
  ListCollections: { collections: Collection[] };
  GetCollection: { collection: Collection };
  UpdateCollection: { collection: Collection };
  ListSeries: { series: SeriesInfo[]; next_page_token: string };
  GetSeries: { series: { id: string; values: number[] }[] };
  Relabel: { changed: Int; unchanged: Int };
  Prepare: { values: number[]; radius: number };
  BuildGraph: object;
  Search: { neighbors: Neighbor[]; report: Report; settings: Settings };
  Distance: { distance: Double; path?: Path };
  Outline: Outline;
  ReadRecording: { values: Double[] };
  Find: { matches: Match[]; report: Report; note: string; settings: Settings };
  Watch: { matches: { match: Match }[]; settings?: Settings };
  FindMotifs: { motifs: { a: Match; b: Match }[]; coverage: Coverage };
  FindAnomalies: { anomalies: { item: Match; neighbor: Match }[]; coverage: Coverage };
  Cluster: {
    clusters: SeriesCluster[];
    ids: string[];
    memberships: number[];
    distances: number[];
    curve: { cluster_count: number; score: number }[];
    quality: number;
    settings: Settings;
  };
  Tune: {
    curve: { percent: number; loo_error: Double }[];
    best_window_percent: number;
    candidates: Candidate[];
    trial: { query_count: Int; class_count: Int };
    seconds: number;
    settings: Settings;
  };
}
