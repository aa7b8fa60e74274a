// The state, the data that it points at, and everything that a user can do to it.
import { useEffect, useState } from "preact/hooks";
import { themeNamed, type Theme } from "./colours";
import type { Run, Source } from "./data/source";
import type { Evidence, Range, Task } from "./data/types";
import { findTask } from "./search";
import type { State, UrlState } from "./state";

const shortestViewNs = 100;

export interface Session extends UrlState {
  source: Source;
  run: Run;
  theme: Theme;
  view: Range;
  selection: Range | null;
  task: Task | null;
  evidence: Evidence | null;
  /** A lane that the timeline should bring into sight; a new object each time. */
  wantedLane: { lane: number; atTop?: boolean } | null;
  problem: string;
  report(problem: unknown): void;
  show(range: Range, margin?: number): void;
  /** Marks its lanes, and scrolls to them. */
  showProcess(process: number): void;
  zoom(factor: number, anchor: number): void;
  pan(fraction: number): void;
  /** Selects a task and, unless it was clicked on, brings it into sight. */
  openTask(task: number, options: { process: number; run?: number; clicked?: boolean; also?: Partial<State> }): void;
  /** Resolves to whether it found a task. */
  search(words: string): Promise<boolean>;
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
    if (loading)
      loading.then(
        (result) => wanted && setValue(result),
        (error) => wanted && report(error),
      );
    else setValue(null);
    return () => {
      wanted = false;
    };
  }, keys);
  return value;
}

export function useSession(source: Source, url: UrlState): Session {
  const { state: stored, update, visit } = url;
  const [problem, setProblem] = useState("");
  const [wantedLane, setWantedLane] = useState<Session["wantedLane"]>(null);
  const run = source.runs[stored.run] ?? source.runs[0];
  const { overview } = run;
  const hasMode = source.runs.every((each) => each.overview.modes[stored.mode]?.classes.length > 0);
  const state = { ...stored, run: source.runs.indexOf(run), mode: hasMode ? stored.mode : 0 };
  if (!overview.paths[state.path - 1]) state.path = 0;
  const report = (error: unknown): void => setProblem(error instanceof Error ? error.message : String(error));

  const total = Math.max(shortestViewNs, ...source.runs.map((each) => each.overview.summary.wall_ns ?? 0));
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
    visit(fit({ begin: begin - margin * (end - begin), end: end + margin * (end - begin) }));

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

  const firstLaneOf = (process: number): number => overview.lanes.findIndex((lane) => lane.process === process);
  const select = (task: Task, change: Partial<State>): void => {
    setProblem("");
    visit({ process: task.process, task: task.task, step: -1, tab: "Task", ...change });
  };
  const loadedTask = useLoaded(
    () => (state.task > 0 ? run.task(state.process, String(state.task)) : null),
    [run, state.process, state.task],
    report,
  );
  const task = state.task > 0 ? loadedTask : null;

  return {
    ...url,
    source,
    run,
    state,
    task,
    view,
    wantedLane,
    problem,
    report,
    show,
    showProcess(process) {
      visit({ marked: process });
      setWantedLane({ lane: firstLaneOf(process), atTop: true });
    },
    theme: themeNamed(state.theme),
    selection: state.selectedTo > state.selectedFrom ? { begin: state.selectedFrom, end: state.selectedTo } : null,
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
    openTask(number, { process, run: index = state.run, clicked = false, also }) {
      source.runs[index].task(process, String(number)).then((found) => {
        select(found, { run: index, ...(clicked ? {} : { only: -1 }), ...also });
        if (!clicked) reveal(found, found.lane);
      }, report);
    },
    async search(words) {
      const process = state.marked >= 0 ? state.marked : overview.summary.main_process;
      const found = await findTask(run, words, process).catch(report);
      if (!found) return false;
      select(found, { only: -1 });
      if (!found.outside) reveal(found, found.lane);
      return true;
    },
    openFinding(index) {
      if (index === state.finding) return visit({ finding: -1 });
      const { tasks, intervals, with_path: withPath, in_a_row: inARow, process } = overview.evidence[index];
      visit({ finding: index, path: withPath ? 1 : 0, step: -1, task: 0, only: -1 });
      const marks: Range[] = tasks.length > 0 ? tasks : intervals;
      if (marks.length === 0) return;
      const lane = tasks[0]?.lane ?? (process === overview.summary.main_process ? null : firstLaneOf(process));
      if (!inARow) return reveal(marks[0], lane);
      // A pause in the row must not shrink its members to nothing.
      const reach = 100 * Math.max(1, ...marks.map(({ begin, end }) => end - begin));
      const length = Math.min(reach, Math.max(...marks.map(({ end }) => end)) - marks[0].begin);
      if (lane !== null) setWantedLane({ lane });
      update(fit({ begin: marks[0].begin - length / 4, end: marks[0].begin + 1.25 * length }));
    },
    stepPath(direction) {
      const path = Math.max(0, state.path - 1);
      const stepFrom = async (): Promise<number> => {
        if (state.step >= 0) return state.step;
        if (state.task === 0) return direction > 0 ? -1 : overview.paths[path].steps;
        const { back, on } = (await run.task(state.process, String(state.task))).nearest_steps[path];
        return direction > 0 ? on - 1 : back + 1;
      };
      stepFrom()
        .then((from) => run.step(path, from, direction))
        .then((step) => {
          if (!step) return;
          const { process, task: number } = step;
          // Back returns to where the walk began.
          (state.step < 0 ? visit : update)({
            path: path + 1,
            step: step.step,
            process,
            task: number,
            ...(number && state.tab !== "Graph" ? { tab: "Task" } : {}),
          });
          reveal(step, step.lane);
        }, report);
    },
  };
}
