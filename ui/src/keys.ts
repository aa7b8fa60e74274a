import type { Place } from "./data/types";
import type { Session } from "./session";

export const help: [string, string][] = [
  ["wheel, W, S", "zoom at the pointer"],
  ["A, D, shift + wheel, shift + drag", "pan"],
  ["wheel over the names", "scroll the lanes"],
  ["click", "select a task"],
  ["drag", "select a stretch of time"],
  ["F", "zoom to the selection"],
  ["0", "show the whole run"],
  ["←, →", "follow an arrow to the last predecessor or the first successor"],
  ["U", "go up to the task's parent"],
  ["P", "show the critical path"],
  ["[, ]", "step along it, from the selected task"],
  ["M", "show or hide the arrows of messages and locks"],
  ["Back, Alt + ←", "return to the view before"],
  ["/", "search: a kernel, kernel#3, a task’s number, or last"],
  ["Esc", "clear the selection"],
  ["?", "this help"],
];

/** What a key does, if anything. `anchor` is where the pointer is across the plot. */
export function actionOf(key: string, session: Session, anchor: number): (() => void) | undefined {
  const { task, selection, update, visit, state } = session;
  const open = (place?: Place | null): void => {
    if (task && place)
      session.openTask(place.task, { process: task.process, also: state.tab === "Graph" ? { tab: "Graph" } : {} });
  };
  const follow = (side: "predecessors" | "successors"): void => {
    const nearest = task?.[side].slice().sort((a, b) => (side === "successors" ? a.begin - b.begin : b.end - a.end))[0];
    open(nearest);
  };
  const actions: Record<string, () => void> = {
    w: () => session.zoom(0.8, anchor),
    s: () => session.zoom(1.25, anchor),
    a: () => session.pan(-0.1),
    d: () => session.pan(0.1),
    f: () => (selection ? session.show(selection, 0.05) : task && session.show(task, 2)),
    0: () => visit({ from: 0, to: 0 }),
    p: () => update(({ path }) => ({ path: path ? 0 : 1, step: -1 })),
    u: () => open(task?.parent),
    m: () => update(({ messages }) => ({ messages: messages ? 0 : 1 })),
    "[": () => session.stepPath(-1),
    "]": () => session.stepPath(1),
    arrowleft: () => follow("predecessors"),
    arrowright: () => follow("successors"),
    escape: () => visit({ task: 0, marked: -1, finding: -1, only: -1, step: -1, selectedFrom: 0, selectedTo: 0 }),
  };
  return actions[key.toLowerCase()];
}
