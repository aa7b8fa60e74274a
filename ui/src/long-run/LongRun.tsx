// A long run opens on its outline. The part that the user chooses is then loaded, and shown as any run is.
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { App } from "../App";
import { themeNamed } from "../colours";
import { loadRuns } from "../data/server";
import type { Outline, Range } from "../data/types";
import { bytes, countOf, duration } from "../format";
import { useLoaded } from "../session";
import { defaults, type UrlState } from "../state";
import { OutlinePicture } from "./OutlinePicture";

function rangeOf(window: string): Range | null {
  const [, begin, end] = /^(\d+)-(\d+)$/.exec(window) ?? [];
  return end ? { begin: Number(begin), end: Number(end) } : null;
}

export function LongRun({ outline, url }: { outline: Outline; url: UrlState }): JSX.Element {
  const { window, theme } = url.state;
  const [problem, setProblem] = useState("");
  const chosen = rangeOf(window);
  const loaded = useLoaded(
    () => (window ? loadRuns(chosen).then((source) => ({ window, source })) : null),
    [window],
    (error) => setProblem((error as Error).message),
  );
  useLayoutEffect(() => {
    document.title = `${outline.command} – taskscope`;
    setProblem("");
  }, [window]);
  const open = (next: string): void => url.visit({ ...defaults, theme, window: next });
  if (loaded?.window === window)
    return <App key={window} source={loaded.source} url={url} onOutline={() => open("")} />;

  const openRange = ({ begin, end }: Range): void => open(`${Math.round(begin)}-${Math.round(end)}`);
  const phases = outline.stages.reduce((sum, stage) => sum + stage.phases, 0);
  return (
    <>
      <header>
        <b>taskscope</b>
        <code title={outline.command}>{outline.command}</code>
      </header>
      <aside aria-label="The outline">
        {outline.incomplete && <p class="notice">This trace is incomplete: {outline.incomplete}.</p>}
        <h1>
          <span data-field="wall">{duration(outline.wall_ns)}</span>{" "}
          <small>on {countOf(outline.rows.length, "thread")}</small>
        </h1>
        <p class="faint" data-field="counts">
          {countOf(outline.tasks, "task")} · {countOf(phases, "phase")}
        </p>
        <section>
          <h2>This is an outline of a long run</h2>
          <p>Click a phase, or drag across a stretch of time, for its tasks, its causes and what to change.</p>
          <p>
            <button class="link" onClick={() => open("all")}>
              Analyse the whole run
            </button>
            <span class="faint">in about {bytes(outline.memory_bytes)} of memory</span>
          </p>
        </section>
        {window && !problem && (
          <p class="verdict note" role="status">
            Analysing {chosen ? `${duration(chosen.begin)} to ${duration(chosen.end)}` : "the whole run"}…
          </p>
        )}
        {problem && <div role="alert">{problem}</div>}
      </aside>
      <main>
        <OutlinePicture outline={outline} theme={themeNamed(theme)} chosen={chosen} onChoose={openRange} />
      </main>
    </>
  );
}
