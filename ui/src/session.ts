// The state, the data that it points at, and everything that a user can do to it.
import { useEffect, useState } from "preact/hooks";
import type { Run, Source } from "./data/source";
import type { Evidence, Range, Task } from "./data/types";
import { useUrlState, type State, type Update } from "./state";

const shortestViewNs = 100;

export interface Session {
  source: Source;
  run: Run;
  state: State;
  update: Update;
  dark: boolean;
  view: Range;
  selection: Range | null;
  task: Task | null;
  evidence: Evidence | null;
  /** A lane that the timeline should bring into sight; a new object each time. */
  wantedLane: { lane: number } | null;
  problem: string;
  report(problem: unknown): void;
  show(range: Range, margin?: number): void;
  showLane(lane: number): void;
  zoom(factor: number, anchor: number): void;
  pan(fraction: number): void;
  /** Selects a task and, unless it was clicked on, brings it into sight. */
  openTask(reference: string | number, options?: { run?: number; process?: number; clicked?: boolean }): void;
  openFinding(index: number): void;
  stepPath(direction: 1 | -1): void;
}

/** The result of `load`, loaded again whenever `keys` change. */
export function useLoaded<T>(
  load: () => Promise<T> | null,
  keys: unknown[],
  report: (problem: unknown) => void,
): T | null {
  const [value, setValue] = useState<T | null>(null);
  useEffect(() => {
    let wanted = true;
    const loading = load();
    if (loading) loading.then((result) => wanted && setValue(result), report);
    else setValue(null);
    return () => {
      wanted = false;
    };
  }, keys);
  return value;
}

export function useSession(source: Source): Session {
  const [stored, update] = useUrlState();
  const [problem, setProblem] = useState("");
  const [wantedLane, setWantedLane] = useState<Session["wantedLane"]>(null);
  const run = source.runs[stored.run] ?? source.runs[0];
  const { overview } = run;
  const hasMode = source.runs.every((each) => each.overview.modes[stored.mode]?.classes.length > 0);
  const state = { ...stored, run: source.runs.indexOf(run), mode: hasMode ? stored.mode : 0 };
  const report = (error: unknown): void => setProblem(error instanceof Error ? error.message : String(error));

  const total = Math.max(shortestViewNs, ...source.runs.map((each) => each.overview.summary.wall_ns));
  const fit = ({ begin, end }: Range): Pick<State, "from" | "to"> => {
    const length = Math.min(total, Math.max(shortestViewNs, end - begin));
    const from = Math.min(Math.max(0, begin), total - length);
    return length >= total ? { from: 0, to: 0 } : { from, to: from + length };
  };
  const viewOf = (of: State): Range => {
    const { from, to } = fit({ begin: of.from, end: of.to > of.from ? of.to : of.from + total });
    return { begin: from, end: to || total };
  };
  const view = viewOf(state);
  const show = ({ begin, end }: Range, margin = 0): void =>
    update(fit({ begin: begin - margin * (end - begin), end: end + margin * (end - begin) }));

  // Moves as little as it can while making the thing plain to see.
  const reveal = (thing: Range, lane: number | null): void => {
    if (lane !== null) setWantedLane({ lane });
    update((now) => {
      const { begin, end } = viewOf(now);
      const length = Math.max(thing.end - thing.begin, 1);
      const wanted = Math.min(Math.max(end - begin, 1.5 * length), 60 * length);
      if (wanted === end - begin && thing.begin >= begin && thing.end <= end) return {};
      const middle = (thing.begin + thing.end) / 2;
      return fit({ begin: middle - wanted / 2, end: middle + wanted / 2 });
    });
  };

  return {
    source,
    run,
    state,
    update,
    view,
    wantedLane,
    problem,
    report,
    show,
    showLane: (lane) => setWantedLane({ lane }),
    dark: state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches,
    selection: state.selectedTo > state.selectedFrom ? { begin: state.selectedFrom, end: state.selectedTo } : null,
    task: useLoaded(
      () => (state.task > 0 ? run.task(state.process, String(state.task)) : null),
      [run, state.process, state.task],
      report,
    ),
    evidence: overview.evidence[state.finding] ?? null,
    zoom: (factor, anchor) =>
      update((now) => {
        const { begin, end } = viewOf(now);
        const length = Math.max(shortestViewNs, (end - begin) * factor);
        const from = begin + anchor * (end - begin - length);
        return fit({ begin: from, end: from + length });
      }),
    pan: (fraction) =>
      update((now) => {
        const { begin, end } = viewOf(now);
        return fit({ begin: begin + fraction * (end - begin), end: end + fraction * (end - begin) });
      }),
    openTask(reference, { run: index = state.run, process = overview.summary.main_process, clicked = false } = {}) {
      source.runs[index].task(process, String(reference)).then((task) => {
        setProblem("");
        update({ run: index, process, task: task.task, tab: "Task" });
        if (!clicked) reveal(task, task.lane);
      }, report);
    },
    openFinding(index) {
      if (index === state.finding) return update({ finding: -1 });
      const { tasks, intervals } = overview.evidence[index];
      const onPath = overview.summary.findings[index].id.includes("critical");
      update({ finding: index, path: onPath ? 1 : 0, task: 0, only: -1 });
      const clearest = tasks[0] ?? intervals[0];
      if (clearest) return reveal(clearest, tasks[0]?.lane ?? null);
      if (overview.summary.findings[index].id === "rank-imbalance") return update({ tab: "Ranks", from: 0, to: 0 });
      // What holds for all tasks alike is best seen a few dozen tasks at a time.
      const length =
        (40 * (overview.summary.wall_ns * overview.summary.workers.length)) / Math.max(overview.summary.tasks, 1);
      show({ begin: (total - length) / 2, end: (total + length) / 2 });
    },
    stepPath(direction) {
      run.step(state.step < 0 && direction < 0 ? overview.path_length : state.step, direction).then((step) => {
        if (!step) return;
        update({
          path: 1,
          step: step.step,
          process: step.process,
          task: step.task,
          ...(step.task ? { tab: "Task" } : {}),
        });
        reveal(step, step.lane);
      }, report);
    },
  };
}
