import { decodeLane, decodeMessages, decodeTracks } from "./picture";
import type { Run, Source } from "./source";
import type { Diff, Forecast, Overview, RawLane, RawMessages, Step, Task } from "./types";

type Parameters = Record<string, string | number>;

async function ask<Answer>(question: string, parameters: Parameters = {}): Promise<Answer> {
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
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

function serverRun(overview: Overview, run: number): Run {
  return {
    overview,
    leftOut: null,
    preparedForecasts: null,
    async picture({ range, width, mode, firstLane, laneCount, withPath, withMessages }) {
      const whole = { begin: Math.max(0, Math.floor(range.begin)), end: Math.max(1, Math.ceil(range.end)) };
      const raw = await ask<{ lanes: RawLane[]; tracks: string[][]; steps: Step[]; messages?: RawMessages }>(
        "picture",
        {
          run,
          from: whole.begin,
          to: whole.end,
          width,
          mode,
          first: firstLane,
          count: laneCount,
          ...(withPath ? { path: 1 } : {}),
          ...(withMessages ? { messages: 1 } : {}),
        },
      );
      return {
        range: whole,
        mode,
        firstLane,
        lanes: raw.lanes.map(decodeLane),
        tracks: decodeTracks(raw.tracks),
        steps: raw.steps,
        messages: decodeMessages(raw.messages),
      };
    },
    task: (process, task) => ask<Task>("task", { run, process, task, search: 1 }),
    async taskAt(lane, time, reach) {
      return (
        await ask<{ task: number }>("task-at", {
          run,
          lane,
          time: Math.max(0, Math.round(time)),
          reach: Math.ceil(reach),
        })
      ).task;
    },
    async step(from, direction) {
      const step = from + direction;
      return step < 0 || step >= overview.path_length
        ? undefined
        : (await ask<{ steps: Step[] }>("step", { run, step })).steps[0];
    },
    forecast: ({ workers, speedup }) =>
      ask<Forecast>("predict", {
        run,
        workers: workers.join(),
        ...(speedup ? { speedup: `${speedup.kernel}=${speedup.factor}` } : {}),
      }),
  };
}

export async function connectToServer(): Promise<Source> {
  const { runs, diff } = await ask<{ runs: Overview[]; diff?: Diff }>("start");
  return { runs: runs.map(serverRun), diff };
}
