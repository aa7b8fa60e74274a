// Where things are: the axis and the tracks stay at the top, and the lanes scroll under them.
import type { Overview, Range } from "../data/types";

export const gutter = 132;
export const axisHeight = 22;
export const trackHeight = 30;
export const headingHeight = 17;

export interface Row {
  y: number;
  height: number;
  /** Stands above the first lane of each group. */
  heading: string | null;
}

export class Layout {
  readonly rows: Row[] = [];
  readonly lanesTop: number;
  readonly contentHeight: number;
  readonly plotWidth: number;

  constructor(
    overview: Overview,
    readonly width: number,
    readonly height: number,
    readonly trackCount: number,
  ) {
    const { lanes, summary } = overview;
    this.lanesTop = axisHeight + trackCount * trackHeight + 4;
    this.plotWidth = Math.max(1, Math.floor(width - gutter - 8));
    const soleWorkers = new Set(
      lanes
        .filter(({ name, process }) => name === `rank ${summary.processes[process].rank}`)
        .map((lane) => lane.process),
    );
    const titles = lanes.map(({ process, group }) => {
      const { rank } = summary.processes[process];
      // A rank without a task runtime is its own worker, and its lane says so.
      if (summary.communication && soleWorkers.has(process) && !group.startsWith("GPU")) return "ranks";
      const who = summary.communication && rank !== null ? `rank ${rank}` : `process ${process}`;
      return summary.processes.length > 1 ? `${who} · ${group}` : group;
    });
    const headings = titles.map((title, i) => (title === titles[i - 1] || title === "program" ? null : title));
    const weights = lanes.map(({ kind }) => (kind === "worker" ? 1 : 0));
    const tall = weights.reduce<number>((sum, weight) => sum + weight, 0);
    const room =
      height - this.lanesTop - headingHeight * headings.filter(Boolean).length - 16 * (lanes.length - tall) - 4;
    const workerHeight = Math.min(56, Math.max(15, Math.floor(room / Math.max(tall, 1))));
    let y = 0;
    headings.forEach((heading, i) => {
      if (heading) y += headingHeight;
      this.rows.push({ y, height: weights[i] ? workerHeight : 16, heading });
      y += this.rows[i].height;
    });
    this.contentHeight = this.lanesTop + y;
  }

  /** The first lane that reaches below this offset into the lanes. */
  laneFrom(offset: number): number {
    let [low, high] = [0, this.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.rows[middle].y + this.rows[middle].height > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** From the first to just past the last. */
  visibleLanes(scroll: number): [number, number] {
    return [this.laneFrom(scroll), Math.min(this.rows.length, this.laneFrom(scroll + this.height - this.lanesTop) + 1)];
  }

  x(view: Range, time: number): number {
    return gutter + ((time - view.begin) / (view.end - view.begin)) * this.plotWidth;
  }

  time(view: Range, x: number): number {
    return view.begin + ((x - gutter) / this.plotWidth) * (view.end - view.begin);
  }
}
