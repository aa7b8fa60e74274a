import { decodeLane, decodeMessages, decodeTracks } from "./picture";
import type { Run, Source } from "./source";
import type { Forecast, Outline, Overview, Range, RawPicture, Step, Summary, Task } from "./types";

/** Those that are null or false are left out. */
type Parameters = Record<string, string | number | boolean | null>;

async function askServer<Answer>(question: string, parameters: Parameters = {}): Promise<Answer> {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== false);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  let answer: Answer & { error?: string };
  try {
    answer = await (await fetch(`${question}?${query}`)).json();
  } catch {
    throw new Error(
      "The taskscope server no longer answers. Check the SSH tunnel, or start `taskscope view` again and open its new URL.",
    );
  }
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer;
}

function serverRun(overview: Overview, which: Parameters): Run {
  const ask = <Answer>(question: string, parameters: Parameters): Promise<Answer> =>
    askServer<Answer>(question, { ...which, ...parameters });
  return {
    overview,
    leftOut: null,
    preparedForecasts: null,
    async picture({ range, width, mode, firstLane, laneCount, path, withMessages }) {
      const whole = { begin: Math.max(0, Math.floor(range.begin)), end: Math.max(1, Math.ceil(range.end)) };
      const raw = await ask<RawPicture>("picture", {
        from: whole.begin,
        to: whole.end,
        width,
        mode,
        first: firstLane,
        count: laneCount,
        path,
        messages: withMessages,
      });
      return {
        range: whole,
        mode,
        firstLane,
        lanes: raw.lanes.map(decodeLane),
        tracks: decodeTracks(raw.tracks),
        steps: raw.steps ?? [],
        messages: decodeMessages(raw.messages),
        handOvers: decodeMessages(raw.hand_overs),
      };
    },
    task: (process, task) => ask<Task>("task", { process, task, search: true }),
    async taskAt(lane, time, reach) {
      const near = { lane, time: Math.max(0, Math.round(time)), reach: Math.ceil(reach) };
      return (await ask<{ task: number }>("task-at", near)).task;
    },
    async step(path, from, direction) {
      const step = from + direction;
      if (step < 0 || step >= overview.paths[path].steps) return undefined;
      return (await ask<{ steps: Step[] }>("step", { path, step })).steps[0];
    },
    forecast: ({ workers, speedup, balance, instantNetwork }) =>
      ask<Forecast>("predict", {
        workers: workers.join() || null,
        speedup: speedup && `${speedup.kernel}=${speedup.factor}`,
        balance,
        instant_network: instantNetwork,
      }),
    summaryOf: ({ begin, end }) => ask<Summary>("range", { from: begin, to: end, search: true }),
    ask: (question, parameters) => ask(question, { ...parameters, search: true }),
  };
}

/** Only a long run has one. */
export async function loadOutline(): Promise<Outline | undefined> {
  return (await askServer<{ outline?: Outline }>("outline")).outline;
}

/** All that the server has, or one window of a long run. */
export async function loadRuns(window: Range | null): Promise<Source> {
  const which = { window_from: window && window.begin, window_to: window && window.end };
  const { runs, ...rest } = await askServer<Omit<Source, "runs"> & { runs: Overview[] }>("start", which);
  return { runs: runs.map((overview, run) => serverRun(overview, { ...which, run })), ...rest };
}
