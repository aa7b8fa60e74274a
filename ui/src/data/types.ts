// The JSON of src/present/json; test/types.test.js holds the two together. Times are nanoseconds.

export interface Times {
  name: string;
  count: number;
  total_ns: number | null;
  mean_ns: number | null;
  min_ns: number | null;
  max_ns: number | null;
  p50_ns: number | null;
  p99_ns: number | null;
  source: string | null;
  flops: number | null;
  critical_path_share?: number | null;
}

export interface Finding {
  id: string;
  title: string;
  evidence: string;
  action: string;
  gain_ns: number | null;
  at_most: boolean;
}

export interface Process {
  rank: number | null;
  host: string;
  command: string;
  processor: string | null;
  cores: number | null;
  environment: string[];
  runtimes: { name: string; version: string | null; scheduler: string | null }[];
}

export interface Rank {
  rank: number;
  process: number;
  time: Record<string, number>;
  late_sender_ns: number | null;
  late_receiver_ns: number | null;
  collective_wait_ns: number | null;
  critical_path_ns: number | null;
}

export interface Traffic {
  from: number;
  to: number;
  messages: number;
  bytes: number;
}

export interface Communication {
  size: number;
  ranks: Rank[];
  ranks_per_row: number;
  traffic: Traffic[];
}

/** POP's. Null where they are not known. */
export type Efficiencies = Record<"parallel" | "load_balance" | "communication" | "serialisation" | "transfer", number | null>;

export interface Summary {
  loops: { name: string }[];
  complete: boolean;
  /** Null for a graph without times. */
  wall_ns: number | null;
  selection: string | null;
  processes: Process[];
  main_process: number;
  tasks: number;
  cancelled_tasks: number;
  edges: number | null;
  messages: number | null;
  communication: Communication | null;
  kernels: Times[];
  parallel_regions: Times[];
  regions: Times[];
  workers: {
    process: number;
    name: string;
    tasks: number;
    total_ns: number;
    executing_ns: number;
    sleeping_ns: number;
  }[];
  graph: {
    span_ns: number | null;
    area_bound_ns: number | null;
    bound_ns: number | null;
    parallelism: number | null;
    unavailable: string | null;
  };
  time: Record<string, number | null>;
  phases: { phase: number; begin_ns: number; end_ns: number; tasks: number; starts_with: string }[];
  efficiency: Efficiencies;
  verdict: string;
  findings: Finding[];
  warnings: string[];
}

export interface Range {
  begin: number;
  end: number;
}

export interface Place extends Range {
  task: number;
  name: string;
  lane: number | null;
  category: number;
}

export interface TaskReference {
  process: number;
  task: number;
}

export interface Distribution {
  category: number;
  histogram: number[];
  outliers: number;
  worst_outlier: TaskReference | null;
  longest: TaskReference | null;
}

export interface Lane {
  name: string;
  kind: "worker" | "thread" | "submission" | "region" | "transfer" | "device";
  group: string;
  process: number;
}

export interface Evidence {
  /** What its tasks or intervals are. */
  marks: string;
  in_a_row: boolean;
  with_path: boolean;
  process: number;
  tasks: Place[];
  intervals: Range[];
}

export interface Overview {
  path: string;
  summary: Summary;
  /** The words that name this run on the command line; `from_ns` is `--from` for the start of the axis. */
  invocation: { trace: string; limits: string; from_ns: number | null };
  causes: { name: string; label: string; meaning: string; colour: string }[];
  stalls: { name: string; meaning: string; colour: string }[];
  modes: { name: string; meaning: string; classes: { name: string; colour: string; safe_colour: string }[] }[];
  lanes: Lane[];
  tracks: {
    name: string;
    stacked: boolean;
    series: { name: string; category: number | null; colour: string | null }[];
  }[];
  labels: string[][];
  main_offset: number;
  /** The critical path, then the observed one. */
  paths: { name: string; meaning: string; length_ns: number; steps: number }[];
  arrow_count: number;
  hand_over_count: number;
  what_ifs: {
    unavailable: string | null;
    workers_vary: boolean;
    observed_workers: number;
    workers: number[];
    kernels: string[];
  };
  last_task: TaskReference | null;
  kernels: Distribution[];
  parallel_regions: Distribution[];
  regions: Distribution[];
  evidence: Evidence[];
}

export interface RemotePlace extends Place {
  process: number;
  bytes: number | null;
}

export interface Task extends Place {
  process: number;
  kernel: string;
  source: string | null;
  site: string | null;
  submit: number | null;
  ready: number | null;
  queue: string | null;
  queued_ns: number | null;
  bytes_read: number | null;
  bytes_written: number | null;
  bytes_moved: number | null;
  /** Whether it ran outside the part of the run that is shown. */
  outside: boolean;
  own_ns: number;
  slack_ns: number | null;
  outlier: boolean;
  priority: number | null;
  iteration: number | null;
  sequence: number | null;
  flops: number | null;
  bytes: number | null;
  size: string | null;
  class: string | null;
  fields: Record<string, number | string | null>;
  events: Record<string, number | null>;
  data: { name: string; mode: string; bytes: number | null }[];
  predecessors: Place[];
  successors: Place[];
  parent: Place | null;
  children: Place[];
  /** For each path, the steps that lead back and on from this task. */
  nearest_steps: { back: number; on: number }[];
  remote_predecessors: RemotePlace[];
  remote_successors: RemotePlace[];
  verdict: string;
  waits: { kind: string; duration_ns: number; text: string; task: number }[];
}

export interface Step extends Range {
  step: number;
  process: number;
  task: number;
  lane: number;
}

export interface Prediction {
  workers: number;
  predicted_ns: number | null;
  low_ns: number | null;
  high_ns: number | null;
  limited_by: string | null;
  bound_ns: number;
}

export interface Forecast {
  observed_ns: number;
  observed_workers: number;
  ranks: number | null;
  balance: boolean;
  instant_network: boolean;
  speedups: { kernel: string; factor: number }[];
  scaling: Prediction[];
  replay_error: number | null;
  unavailable: string | null;
  notes: string[];
}

export interface DiffRow {
  name: string;
  a_ns: number | null;
  b_ns: number | null;
  change_ns: number | null;
  a_count?: number;
  b_count?: number;
}

export interface DiffSide {
  trace: string;
  wall_ns: number;
  workers: number;
  tasks: number;
  edges: number | null;
}

export interface Diff {
  a: DiffSide;
  b: DiffSide;
  change_ns: number;
  changed_settings: { name: string; a: string | null; b: string | null }[];
  causes: DiffRow[];
  kernels: DiffRow[];
  graph_differences: string[];
  warnings: string[];
}

export interface Outline {
  command: string;
  incomplete: string | null;
  wall_ns: number;
  tasks: number;
  memory_bytes: number;
  colour: string;
  rows: { name: string; at_work: string }[];
  stages: (Range & { phases: number })[];
}

export interface RawMessages {
  one_in: number;
  arrows: number[];
}

export interface RawLane {
  spans?: number[];
  layers?: { category: number; shares: string }[];
  stalls?: RawLane[];
}

export interface RawPicture {
  lanes: RawLane[];
  tracks: string[][];
  steps?: Step[];
  messages?: RawMessages;
  hand_overs?: RawMessages;
}
