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
  ["P", "show the critical path"],
  ["[, ]", "step along it"],
  ["M", "show or hide messages"],
  ["/", "search: a kernel, kernel#3, a task’s number, or last"],
  ["Esc", "clear the selection"],
  ["?", "this help"],
];

/** What a key does, if anything. `anchor` is where the pointer is across the plot. */
export function actionOf(key: string, session: Session, anchor: number): (() => void) | undefined {
  const { task, selection, update } = session;
  const follow = (side: "predecessors" | "successors"): void => {
    const nearest = task?.[side].slice().sort((a, b) => (side === "successors" ? a.begin - b.begin : b.end - a.end))[0];
    if (task && nearest) session.openTask(nearest.task, { process: task.process });
  };
  const actions: Record<string, () => void> = {
    w: () => session.zoom(0.8, anchor),
    s: () => session.zoom(1.25, anchor),
    a: () => session.pan(-0.1),
    d: () => session.pan(0.1),
    f: () => (selection ? session.show(selection, 0.05) : task && session.show(task, 2)),
    0: () => update({ from: 0, to: 0 }),
    p: () => update(({ path }) => ({ path: path ? 0 : 1 })),
    m: () => update(({ messages }) => ({ messages: messages ? 0 : 1 })),
    "[": () => session.stepPath(-1),
    "]": () => session.stepPath(1),
    arrowleft: () => follow("predecessors"),
    arrowright: () => follow("successors"),
    escape: () => update({ task: 0, finding: -1, only: -1, step: -1, selectedFrom: 0, selectedTo: 0 }),
  };
  return actions[key.toLowerCase()];
}
