import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { darkTheme } from "./colours";
import type { Source } from "./data/source";
import { Details } from "./Details";
import { actionOf, help } from "./keys";
import { Answer } from "./panels/Answer";
import { useSession } from "./session";
import type { UrlState } from "./state";
import { Timeline, type TimelineHandle } from "./timeline/Timeline";
import { Toolbar } from "./Toolbar";

/** `onOutline` leaves a window of a long run. */
export function App({ source, url, onOutline }: { source: Source; url: UrlState; onOutline?(): void }): JSX.Element {
  const session = useSession(source, url);
  const dark = session.theme === darkTheme;
  const { state, update } = session;
  const { summary } = session.run.overview;
  const { command } = summary.processes[summary.main_process];
  const [search, setSearch] = useState("");
  const handle = useRef<TimelineHandle>({ scenes: [], anchor: 0.5 }).current;
  const searchBox = useRef<HTMLInputElement>(null);
  const helpBox = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    document.title = `${command} – taskscope`;
    const onKey = (event: KeyboardEvent): void => {
      // A drop-down keeps only the keys that mean nothing to the timeline, such as up and down.
      const typing = (event.target as Element).matches("input:not([type=checkbox]), textarea");
      // Some keyboards need Alt to type a bracket.
      const browsers = event.ctrlKey || event.metaKey || (event.altKey && !"[]".includes(event.key));
      if (typing || (browsers && !event.getModifierState("AltGraph")) || helpBox.current?.open) return;
      const own: Record<string, () => void> = {
        "?": () => helpBox.current?.showModal(),
        "/": () => searchBox.current?.select(),
      };
      const action = own[event.key] ?? actionOf(event.key, session, handle.anchor);
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const onSearchKey = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && search.trim()) session.search(search.trim()).then((found) => found && setSearch(""));
    if (event.key === "Enter" || event.key === "Escape") searchBox.current?.blur();
  };
  return (
    <>
      <header>
        <b>taskscope</b>
        {source.runs.length > 1 && (
          <span class="joined">
            {source.runs.map((run, i) => (
              <button
                aria-pressed={i === state.run}
                title={run.overview.path}
                onClick={() =>
                  session.visit({ run: i, task: 0, marked: -1, faster: "", finding: -1, step: -1, only: -1 })
                }
              >
                {"AB"[i]}
              </button>
            ))}
          </span>
        )}
        {onOutline && <button onClick={onOutline}>Outline</button>}
        <code title={command}>{command}</code>
        <input
          ref={searchBox}
          type="search"
          aria-label="Search"
          placeholder="Search: gemm, gemm#3, task 17"
          value={search}
          onKeyDown={onSearchKey}
          onInput={(event) => (setSearch(event.currentTarget.value), update({ tab: "Kernels" }))}
        />
        <button onClick={() => update({ theme: dark ? "light" : "dark" })}>{dark ? "Light" : "Dark"}</button>
        <button aria-label="Help" onClick={() => helpBox.current?.showModal()}>
          ?
        </button>
      </header>
      {session.problem && (
        <div role="alert">
          {session.problem} <button onClick={() => session.report("")}>Dismiss</button>
        </div>
      )}
      <Answer session={session} />
      <main>
        <Toolbar session={session} handle={handle} />
        {source.runs.map((_, i) => (
          <Timeline session={session} index={i} handle={handle} />
        ))}
        <Details session={session} search={search} />
      </main>
      <dialog ref={helpBox} aria-label="Help" onClick={() => helpBox.current?.close()}>
        <h2>Getting around</h2>
        <dl>
          {help.map(([keys, effect]) => (
            <>
              <dt>{keys}</dt>
              <dd>{effect}</dd>
            </>
          ))}
        </dl>
        <p class="faint">
          Thin pale bands are time outside tasks, by cause. Zoomed out, each pixel is a stack of time shares.
        </p>
      </dialog>
    </>
  );
}
