// What the user is looking at. It lives in the URL's fragment, so a view can be reloaded or sent on.
import { useEffect, useState } from "preact/hooks";

const defaults = {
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
  path: 0,
  messages: 1,
  step: -1,
  /** A category that stands out while the others fade. */
  only: -1,
  tab: "Kernels",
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

export function useUrlState(): [State, Update] {
  const [state, setState] = useState(fromUrl);
  useEffect(() => {
    // Browsers limit how often the URL may change.
    const timer = setTimeout(() => history.replaceState(null, "", toUrl(state)), 120);
    return () => clearTimeout(timer);
  }, [state]);
  useEffect(() => {
    const reload = (): void => setState(fromUrl());
    addEventListener("hashchange", reload);
    return () => removeEventListener("hashchange", reload);
  }, []);
  return [state, (change) => setState((old) => ({ ...old, ...(typeof change === "function" ? change(old) : change) }))];
}
