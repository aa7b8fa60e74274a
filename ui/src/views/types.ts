// What src/present/views writes.
import type { Forecast } from "../data/types";

export interface Frame {
  depth: number;
  name: string;
  module: string | null;
  source: string | null;
  width_ns: number;
  total_ns: number;
  self_ns: number;
  before_ns: number | null;
}

export interface Flame {
  unavailable: string | null;
  has_callers: boolean;
  folded: boolean;
  frames: Frame[];
}

export interface Place {
  kind: string;
  name: string;
  source: string;
  time_ns: number;
}

export interface Lines {
  unavailable: string | null;
  untimed: string | null;
  path: string;
  line: number;
  lines: { number: number; text: string; time_ns: number }[];
}

export interface LoopShares {
  count: number;
  loops: {
    name: string;
    verdict: string;
    loops: {
      source: string | null;
      count: number;
      schedule: string | null;
      work_ns: number;
      imbalance_ns: number | null;
      runtime_ns: number | null;
    }[];
    workers: { name: string; work_ns: number }[];
  }[];
}

export interface Sweep {
  forecast: Forecast;
  inputs: { name: string; points: { workers: number; median_ns: number; times_ns: number[] }[] }[];
  warnings: string[];
}

export interface History {
  runs: { trace: string; label: string | null; commit: string | null }[];
  trends: { kind: string; name: string; values_ns: number[] }[];
  changes: { kind: string; name: string; run: number; before_ns: number; after_ns: number; confirmed: boolean }[];
  warnings: string[];
}

export interface SqlAnswer {
  columns: string[];
  rows: (string | number | null)[][];
  /** For each row, the process and number of its task. */
  tasks: ([number, number] | null)[];
  is_cut: boolean;
}
