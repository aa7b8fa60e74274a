import type { Palette, Theme } from "../colours";
import type { Picture } from "../data/picture";
import type { Evidence, Lane, Overview, Range, Task } from "../data/types";
import type { Layout } from "./layout";

/** All that one drawing of the timeline depends on. The picture may be of an earlier view, until the next arrives. */
export interface Scene {
  overview: Overview;
  layout: Layout;
  picture: Picture | null;
  view: Range;
  scroll: number;
  palette: Palette;
  theme: Theme;
  only: number;
  selection: Range | null;
  task: Task | null;
  evidence: Evidence | null;
  /** An index into the overview's paths. */
  path: number | null;
  /** A process whose lanes are marked, or -1. */
  marked: number;
  showMessages: boolean;
}

/** Unless colours stand for kernels, the kernels of other lanes are grey, so that a colour has one meaning. */
export function followsMode({ kind }: Lane): boolean {
  return kind === "worker" || kind === "thread";
}

/** Far-off positions are pulled in: a canvas loses precision on them. */
export function xOf({ layout, view }: Scene, time: number): number {
  return Math.min(layout.width + 2000, Math.max(-2000, layout.x(view, time)));
}

export function laneBox({ layout, scroll }: Scene, lane: number): { y: number; height: number } {
  const row = layout.rows[lane];
  const gap = row.height > 20 ? 2 : 1;
  return { y: layout.lanesTop + row.y - scroll + gap, height: row.height - 2 * gap };
}
