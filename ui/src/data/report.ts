import { commandFor } from "./commands";
import { bytesOf, decodeLane, decodeMessages, decodeTracks, type LaneContent, type Messages } from "./picture";
import type { Parameters, Run, Source } from "./source";
import type { Forecast, Overview, Range, RawLane, RawMessages, Step, Task } from "./types";

interface StoredRun {
  overview: Overview;
  /** By mode. One without lanes shares those of the first. */
  pictures: { lanes?: RawLane[] }[];
  tracks: string[][];
  paths: { steps: Step[] }[];
  messages: RawMessages;
  hand_overs: RawMessages;
  tasks: Task[];
  forecasts: Forecast[];
  left_out: string | null;
  /** By the question and its parameters' values. */
  answers: Record<string, unknown>;
}

function longest(tasks: Task[], by: (task: Task) => number): Task | undefined {
  return tasks.reduce<Task | undefined>((best, task) => (best && by(best) >= by(task) ? best : task), undefined);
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
  const { overview, paths, tasks, forecasts } = stored;
  const tracks = decodeTracks(stored.tracks);
  const messages = decodeMessages(stored.messages);
  const handOvers = decodeMessages(stored.hand_overs);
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
    async picture({ range, mode, firstLane, laneCount, path, withMessages }) {
      const inRange = ({ spans, layers, stalls }: LaneContent): LaneContent => ({
        layers,
        spans: spans.filter((span) => span.end >= range.begin && span.begin <= range.end),
        stalls: stalls.map(inRange),
      });
      const lanes = lanesOf(mode)
        .slice(firstLane, firstLane + laneCount)
        .map(inRange);
      const sampled = (all: Messages): Messages =>
        withMessages ? sampleOf(all, range, firstLane, laneCount) : decodeMessages();
      return {
        range: { begin: 0, end: Math.max(1, overview.summary.wall_ns ?? 0) },
        mode,
        firstLane,
        lanes,
        tracks,
        steps: path === null ? [] : paths[path].steps,
        messages: sampled(messages),
        handOvers: sampled(handOvers),
      };
    },
    async task(process, reference) {
      const task = tasks.find((own) => own.process === process && [own.name, String(own.task)].includes(reference));
      if (task) return task;
      const command = commandFor(overview, "why", reference);
      throw new Error(`there is no task '${reference}' in this report${stored.left_out ? `; try ${command}` : ""}`);
    },
    async taskAt(lane, time, reach) {
      const near = tasks.filter((task) => task.lane === lane && task.begin <= time + reach && task.end >= time - reach);
      // Of tasks that nest, the innermost began last.
      return (
        longest(near, (task) => (task.begin <= time && time < task.end ? task.begin : -Math.abs(task.begin - time) - 1))
          ?.task ?? 0
      );
    },
    async step(path, from, direction) {
      const { steps } = paths[path];
      return direction > 0 ? steps.find(({ step }) => step > from) : steps.filter(({ step }) => step < from).at(-1);
    },
    async forecast({ workers, speedup, balance, instantNetwork }) {
      const matches = (own: Forecast): boolean =>
        own.speedups[0]?.kernel === speedup?.kernel &&
        own.speedups[0]?.factor === speedup?.factor &&
        own.balance === balance &&
        own.instant_network === instantNetwork &&
        workers.every((count) => overview.what_ifs.workers.includes(count));
      return forecasts.find(matches) ?? null;
    },
    summaryOf: async () => null,
    async ask<Answer>(question: string, parameters: Parameters) {
      const answer = stored.answers[[question, ...Object.values(parameters)].join(" ")];
      if (answer) return answer as Answer;
      const command =
        question === "sql"
          ? commandFor(overview, "sql", String(parameters.query))
          : question === "lines"
            ? commandFor(overview, "report", "--source")
            : commandFor(overview, "view");
      throw new Error(`This report does not hold the answer. Run: ${command}`);
    },
  };
}

export async function openReport(base64: string): Promise<Source> {
  const json = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { runs, ...rest }: Omit<Source, "runs"> & { runs: StoredRun[] } = await new Response(json).json();
  return { runs: runs.map(storedRun), ...rest };
}
