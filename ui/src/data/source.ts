// Where the viewer's data comes from: a running `taskscope view`, or the report that it is embedded in.
import type { Picture } from "./picture";
import type { Diff, Forecast, Overview, Range, Step, Summary, Task } from "./types";

export interface PictureQuery {
  range: Range;
  width: number;
  mode: number;
  firstLane: number;
  laneCount: number;
  /** An index into the overview's paths. */
  path: number | null;
  withMessages: boolean;
}

export interface WhatIf {
  /** Empty for as many as there were. */
  workers: number[];
  speedup: { kernel: string; factor: number } | null;
  balance: boolean;
  instantNetwork: boolean;
}

export type Parameters = Record<string, string | number>;

/** Every method rejects with a message fit to show. */
export interface Run {
  overview: Overview;
  /** What a report had no room for. */
  leftOut: string | null;
  /** The only what-ifs that can be answered, or null if any can. */
  preparedForecasts: Forecast[] | null;
  picture(query: PictureQuery): Promise<Picture>;
  /** Takes a number, or `kernel#n` with the kernel's whole name. */
  task(process: number, reference: string): Promise<Task>;
  /** The nearest task's number, or 0. */
  taskAt(lane: number, time: number, reach: number): Promise<number>;
  /** The step of a path after or before this one. */
  step(path: number, from: number, direction: 1 | -1): Promise<Step | undefined>;
  /** Null stands for an answer that a report does not hold; the panel then shows the command that gives it. */
  forecast(whatIf: WhatIf): Promise<Forecast | null>;
  summaryOf(range: Range): Promise<Summary | null>;
  /** A question of one of the views in src/views. */
  ask<Answer>(question: string, parameters: Parameters): Promise<Answer>;
}

export interface Source {
  runs: Run[];
  diff?: Diff;
  /** What the run is one of. */
  series: "sweep" | "history" | null;
}
