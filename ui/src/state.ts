// What the user is looking at. It lives in the URL's fragment, so a view can be reloaded or sent on.
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const defaults = {
  /** Of a long run: "all", or "FROM-TO" in nanoseconds; empty for its outline. */
  window: "",
  run: 0,
  /** The visible time; `to` 0 means all of it. */
  from: 0,
  to: 0,
  /** The selected time; empty if the two are equal. */
  selectedFrom: 0,
  selectedTo: 0,
  top: 0,
  mode: 0,
  safe: 0,
  process: 0,
  task: 0,
  finding: -1,
  /** 0 for none; otherwise one more than its index. */
  path: 0,
  messages: 1,
  step: -1,
  /** A category that stands out while the others fade. */
  only: -1,
  /** A process whose lanes are marked. */
  marked: -1,
  /** Empty for the first. */
  tab: "",
  /** The Scaling tab's settings; 0 workers stands for its default. */
  workers: 0,
  faster: "",
  factor: "2",
  ideal: "",
  /** What the flame graph is of, and the frame that fills its width. */
  scope: "run",
  frame: 0,
  /** The Source tab's place, as "file:line". */
  source: "",
  query: "",
  theme: "",
};

export type State = typeof defaults;
export type Update = (change: Partial<State> | ((state: State) => Partial<State>)) => void;

function fromUrl(): State {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(defaults).map(([name, fallback]) => {
    const text = given.get(name);
    if (text === null || typeof fallback === "string") return [name, text ?? fallback];
    return [name, Number.isFinite(Number(text)) && Math.abs(Number(text)) < 1e18 ? Math.round(Number(text)) : fallback];
  });
  return Object.fromEntries(entries);
}

function toUrl(state: State): string {
  const changed = Object.entries(state).filter(([name, value]) => value !== defaults[name as keyof State]);
  return `#${new URLSearchParams(changed.map(([name, value]) => [name, String(typeof value === "number" ? Math.round(value) : value)]))}`;
}

export interface UrlState {
  state: State;
  /** Adjusts the view in place. */
  update: Update;
  /** Goes somewhere else, from where Back returns to the view as it is now. */
  visit: Update;
  /** Counts the times that Back, Forward or an edit of the URL replaced the state. */
  returns: number;
}

export function useUrlState(): UrlState {
  const [state, setState] = useState(fromUrl);
  const [returns, setReturns] = useState(0);
  const latest = useRef(state);
  const timer = useRef(0);
  const set = (next: State): void => {
    clearTimeout(timer.current);
    setState((latest.current = next));
  };
  useLayoutEffect(() => {
    const reload = (): void => {
      set(fromUrl());
      setReturns((count) => count + 1);
    };
    addEventListener("popstate", reload);
    return () => removeEventListener("popstate", reload);
  }, []);
  const save = (): void => history.replaceState(null, "", toUrl(latest.current));
  const changed = (change: Parameters<Update>[0]): State => ({
    ...latest.current,
    ...(typeof change === "function" ? change(latest.current) : change),
  });
  return {
    state,
    returns,
    update(change) {
      set(changed(change));
      // Browsers limit how often the URL may change.
      timer.current = setTimeout(save, 120);
    },
    visit(change) {
      const next = changed(change);
      save();
      if (toUrl(next) !== toUrl(latest.current)) history.pushState(null, "", toUrl(next));
      set(next);
    },
  };
}
