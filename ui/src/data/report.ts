import { bytesOf, decodeLane, decodeTracks, type LaneContent } from "./picture";
import type { Run, Source } from "./source";
import type { Diff, Forecast, Overview, RawLane, Step, Task } from "./types";

interface StoredRun {
  overview: Overview;
  /** By mode. One without lanes shares those of the first. */
  pictures: { lanes?: RawLane[] }[];
  tracks: string[][];
  steps: Step[];
  tasks: Task[];
  forecasts: Forecast[];
  left_out: string | null;
}

function longest(tasks: Task[], by: (task: Task) => number): Task | undefined {
  return tasks.reduce<Task | undefined>((best, task) => (best && by(best) >= by(task) ? best : task), undefined);
}

function findTask(tasks: Task[], reference: string): Task | undefined {
  if (/^\d+$/.test(reference)) return tasks.find((task) => task.task === Number(reference));
  if (reference === "last") return longest(tasks, (task) => task.end);
  const [, kernel, call] = /^(.*?)(#\d+)?$/s.exec(reference) ?? [];
  const exact = tasks.filter((task) => task.kernel === kernel);
  const calls = exact.length > 0 ? exact : tasks.filter((task) => task.kernel.includes(kernel));
  return call ? calls.find((task) => task.name.endsWith(call)) : longest(calls, (task) => task.own_ns);
}

function storedRun(stored: StoredRun): Run {
  const { overview, steps, tasks, forecasts } = stored;
  const tracks = decodeTracks(stored.tracks);
  const lanesByMode = new Map<RawLane[], LaneContent[]>();
  const lanesOf = (mode: number): LaneContent[] => {
    const raw = stored.pictures[mode].lanes ?? stored.pictures[0].lanes ?? [];
    const lanes = lanesByMode.get(raw) ?? raw.map(decodeLane);
    lanesByMode.set(raw, lanes);
    return lanes;
  };
  return {
    overview,
    leftOut: stored.left_out,
    preparedForecasts: forecasts,
    async picture({ range, mode, firstLane, laneCount, withPath }) {
      const lanes = lanesOf(mode)
        .slice(firstLane, firstLane + laneCount)
        .map(({ spans, layers }) => ({
          layers,
          spans: spans.filter((span) => span.end >= range.begin && span.begin <= range.end),
        }));
      return {
        range: { begin: 0, end: Math.max(1, overview.summary.wall_ns) },
        mode,
        firstLane,
        lanes,
        tracks,
        steps: withPath ? steps : [],
      };
    },
    async task(process, reference) {
      const task = findTask(
        tasks.filter((candidate) => candidate.process === process),
        reference,
      );
      if (!task) throw new Error(`there is no task '${reference}' in this report`);
      return task;
    },
    async taskAt(lane, time, reach) {
      const near = tasks.filter((task) => task.lane === lane && task.begin <= time + reach && task.end >= time - reach);
      // Of tasks that nest, the innermost began last.
      return (
        longest(near, (task) => (task.begin <= time && time < task.end ? task.begin : -Math.abs(task.begin - time) - 1))
          ?.task ?? 0
      );
    },
    async step(from, direction) {
      return direction > 0 ? steps.find(({ step }) => step > from) : steps.filter(({ step }) => step < from).at(-1);
    },
    async forecast({ speedup }) {
      const matches = ({ speedups: [own] }: Forecast): boolean =>
        own?.kernel === speedup?.kernel && own?.factor === speedup?.factor;
      return forecasts.find(matches) ?? forecasts[0];
    },
  };
}

export async function openReport(base64: string): Promise<Source> {
  const json = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { runs, diff }: { runs: StoredRun[]; diff?: Diff } = await new Response(json).json();
  return { runs: runs.map(storedRun), diff };
}
