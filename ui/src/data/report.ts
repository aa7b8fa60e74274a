import { bytesOf, decodeLane, decodeMessages, decodeTracks, type LaneContent, type Messages } from "./picture";
import type { Run, Source } from "./source";
import type { Diff, Forecast, Overview, Range, RawLane, RawMessages, Step, Task } from "./types";

interface StoredRun {
  overview: Overview;
  /** By mode. One without lanes shares those of the first. */
  pictures: { lanes?: RawLane[] }[];
  tracks: string[][];
  steps: Step[];
  messages: RawMessages;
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

const maxArrows = 1000;

function sampleOf({ oneIn, arrows }: Messages, range: Range, firstLane: number, laneCount: number): Messages {
  const shown = (lane: number): boolean => lane >= firstLane && lane < firstLane + laneCount;
  const inView = arrows.filter(
    (arrow) => arrow.end >= range.begin && arrow.begin <= range.end && (shown(arrow.fromLane) || shown(arrow.toLane)),
  );
  const thinning = Math.max(1, Math.ceil(inView.length / maxArrows));
  // The golden ratio picks evenly without falling in step with the program's own pattern.
  return { oneIn: oneIn * thinning, arrows: inView.filter((_, i) => ((i * 0.6180339887) % 1) * thinning < 1) };
}

function storedRun(stored: StoredRun): Run {
  const { overview, steps, tasks, forecasts } = stored;
  const tracks = decodeTracks(stored.tracks);
  const messages = decodeMessages(stored.messages);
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
    async picture({ range, mode, firstLane, laneCount, withPath, withMessages }) {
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
        messages: withMessages ? sampleOf(messages, range, firstLane, laneCount) : decodeMessages(),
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
