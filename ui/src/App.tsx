import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Source } from "./data/source";
import { count } from "./format";
import { actionOf, help } from "./keys";
import { Answer } from "./panels/Answer";
import { Compare } from "./panels/Compare";
import { Kernels } from "./panels/Kernels";
import { Neighbourhood } from "./panels/Neighbourhood";
import { RangePanel } from "./panels/RangePanel";
import { Ranks } from "./panels/Ranks";
import { RunInfo } from "./panels/RunInfo";
import { Scaling } from "./panels/Scaling";
import { TaskPanel } from "./panels/TaskPanel";
import { useSession, type Session } from "./session";
import { saveFigure } from "./timeline/figure";
import { Timeline, type TimelineHandle } from "./timeline/Timeline";

function Toolbar({ session, handle }: { session: Session; handle: TimelineHandle }): JSX.Element {
  const { state, update, source } = session;
  const { modes, path_length: steps, arrow_count: arrows } = session.run.overview;
  return (
    <div class="toolbar">
      <label>
        Colour by{" "}
        <select value={state.mode} onChange={(event) => update({ mode: Number(event.currentTarget.value), only: -1 })}>
          {modes.map(({ name }, i) => (
            <option value={i} disabled={source.runs.some((run) => run.overview.modes[i].classes.length === 0)}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <label>
        <input type="checkbox" checked={state.safe > 0} onChange={() => update({ safe: state.safe ? 0 : 1 })} />{" "}
        Colour-blind safe
      </label>
      <label>
        <input
          type="checkbox"
          disabled={steps === 0}
          checked={state.path > 0}
          onChange={() => update({ path: state.path ? 0 : 1 })}
        />{" "}
        Critical path
      </label>
      <span class="joined">
        <button
          disabled={steps === 0}
          aria-label="Previous step of the critical path"
          onClick={() => session.stepPath(-1)}
        >
          ‹
        </button>
        <button disabled={steps === 0} aria-label="Next step of the critical path" onClick={() => session.stepPath(1)}>
          ›
        </button>
      </span>
      {state.path > 0 && state.step >= 0 && (
        <span class="faint" data-field="step">
          {count(state.step + 1)} of {count(steps)}
        </span>
      )}
      {arrows > 0 && (
        <label>
          <input
            type="checkbox"
            checked={state.messages > 0}
            onChange={() => update({ messages: state.messages ? 0 : 1 })}
          />{" "}
          Messages
        </label>
      )}
      <span class="spacer" />
      <button disabled={state.to === 0} onClick={() => update({ from: 0, to: 0 })}>
        Whole run
      </button>
      <span class="joined">
        {(["svg", "png"] as const).map((format) => (
          <button title="Save the current view" onClick={() => saveFigure(handle.scenes[state.run], format)}>
            {format.toUpperCase()}
          </button>
        ))}
      </span>
    </div>
  );
}

function Details({ session, search }: { session: Session; search: string }): JSX.Element {
  const { task, selection, source, state } = session;
  const noTask = <p class="faint">Click a task on the timeline, or search for one.</p>;
  const tabs = new Map<string, () => JSX.Element>([
    ["Kernels", () => <Kernels session={session} filter={search} />],
    ["Task", () => (task ? <TaskPanel session={session} task={task} /> : noTask)],
    ["Graph", () => (task ? <Neighbourhood session={session} task={task} /> : noTask)],
    [
      "Range",
      () =>
        selection ? (
          <RangePanel session={session} range={selection} />
        ) : (
          <p class="faint">Drag across the timeline to select a stretch of time.</p>
        ),
    ],
    ["Scaling", () => <Scaling key={state.run} session={session} />],
    ["Run", () => <RunInfo session={session} />],
  ]);
  const job = session.run.overview.summary.communication;
  if (job) tabs.set("Ranks", () => <Ranks session={session} job={job} />);
  const { diff } = source;
  if (diff) tabs.set("Compare", () => <Compare diff={diff} />);
  const current = tabs.has(state.tab) ? state.tab : "Kernels";
  return (
    <section class="details">
      <div role="tablist">
        {[...tabs.keys()].map((tab) => (
          <button role="tab" aria-selected={tab === current} onClick={() => session.update({ tab })}>
            {tab}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={current}>
        {tabs.get(current)?.()}
      </div>
    </section>
  );
}

export function App({ source }: { source: Source }): JSX.Element {
  const session = useSession(source);
  const { state, update } = session;
  const { summary } = session.run.overview;
  const { command } = summary.processes[summary.main_process];
  const [search, setSearch] = useState("");
  const handle = useRef<TimelineHandle>({ scenes: [], anchor: 0.5 }).current;
  const searchBox = useRef<HTMLInputElement>(null);
  const helpBox = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = session.dark ? "dark" : "light";
    document.title = `${command} – taskscope`;
    const onKey = (event: KeyboardEvent): void => {
      const typing = (event.target as Element).matches("input:not([type=checkbox]), select");
      if (typing || event.ctrlKey || event.metaKey || helpBox.current?.open) return;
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
    if (event.key === "Enter" && search.trim()) session.openTask(search.trim());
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
                onClick={() => update({ run: i, task: 0, finding: -1, step: -1, only: -1 })}
              >
                {"AB"[i]}
              </button>
            ))}
          </span>
        )}
        <code title={command}>{command}</code>
        <input
          ref={searchBox}
          type="search"
          aria-label="Search"
          placeholder="Search: gemm, gemm#3, 17"
          value={search}
          onKeyDown={onSearchKey}
          onInput={(event) => (setSearch(event.currentTarget.value), update({ tab: "Kernels" }))}
        />
        <button onClick={() => update({ theme: session.dark ? "light" : "dark" })}>
          {session.dark ? "Light" : "Dark"}
        </button>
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
