// Where the viewer's data comes from: a running `taskscope view`, or the report that it is embedded in.
import type { Picture } from "./picture";
import type { Diff, Forecast, Overview, Range, Step, Task } from "./types";

export interface PictureQuery {
  range: Range;
  width: number;
  mode: number;
  firstLane: number;
  laneCount: number;
  withPath: boolean;
  withMessages: boolean;
}

export interface WhatIf {
  workers: number[];
  speedup: { kernel: string; factor: number } | null;
}

/** Every method rejects with a message fit to show. */
export interface Run {
  overview: Overview;
  /** What a report had no room for. */
  leftOut: string | null;
  /** The only what-ifs that can be answered, or null if any can. */
  preparedForecasts: Forecast[] | null;
  picture(query: PictureQuery): Promise<Picture>;
  /** Takes a number, `kernel#n`, a kernel's name or `last`. */
  task(process: number, reference: string): Promise<Task>;
  /** The nearest task's number, or 0. */
  taskAt(lane: number, time: number, reach: number): Promise<number>;
  /** The step of the critical path after or before this one. */
  step(from: number, direction: 1 | -1): Promise<Step | undefined>;
  forecast(whatIf: WhatIf): Promise<Forecast>;
}

export interface Source {
  runs: Run[];
  diff?: Diff;
}
