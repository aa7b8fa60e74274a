import type { JSX } from "preact";
import type { Parameters } from "../data/source";
import { duration, percent, signedDuration } from "../format";
import type { Session } from "../session";
import { Answered } from "./answer";
import type { Flame, Frame } from "./types";

interface Box {
  frame: Frame;
  index: number;
  left: number;
  width: number;
}

/** The frame in focus fills the width, below its callers. */
function layOut(frames: Frame[], focus: number): Box[] {
  const boxes: Box[] = [];
  for (let index = focus, depth = Infinity; index >= 0; index--) {
    if (frames[index].depth >= depth) continue;
    depth = frames[index].depth;
    boxes.unshift({ frame: frames[index], index, left: 0, width: 1 });
  }
  const nextLeft = { [frames[focus].depth + 1]: 0 };
  for (let index = focus + 1; frames[index]?.depth > frames[focus].depth; index++) {
    const frame = frames[index];
    const box = { frame, index, left: nextLeft[frame.depth], width: frame.width_ns / frames[focus].width_ns };
    nextLeft[frame.depth + 1] = box.left;
    nextLeft[frame.depth] += box.width;
    boxes.push(box);
  }
  return boxes;
}

function describe({ name, module, source, total_ns, self_ns, before_ns }: Frame, all: Frame): string {
  const figures =
    before_ns === null
      ? `${duration(total_ns)} (${percent(total_ns / all.total_ns)}), ${duration(self_ns)} in itself`
      : `${duration(before_ns)} in A, ${duration(total_ns)} in B`;
  return [name, [source, module].filter(Boolean).join(" in "), figures].filter(Boolean).join("\n");
}

function shade({ total_ns, before_ns, width_ns, source }: Frame): string {
  if (before_ns === null) return source ? "own" : "other";
  const change = (total_ns - before_ns) / width_ns;
  return Math.abs(change) < 0.05 ? "other" : change > 0 ? "slower" : "faster";
}

function Graph({ session, flame }: { session: Session; flame: Flame }): JSX.Element {
  const { frames } = flame;
  if (flame.unavailable) return <p>Functions are unavailable, because {flame.unavailable}.</p>;
  const folded = flame.folded && <p class="faint">Folded regions are left out; `run --every-call` keeps them.</p>;
  if (frames[0].width_ns === 0) return folded || <p class="faint">No sample fell into this time.</p>;
  const boxes = layOut(frames, frames[session.state.frame] ? session.state.frame : 0);
  const compares = frames[0].before_ns !== null;
  const keys = compares
    ? { slower: "slower in B", faster: "faster in B", other: "alike" }
    : { own: "with a known source", other: "without" };
  return (
    <>
      <div class="flame" style={{ height: 19 * (1 + Math.max(...boxes.map(({ frame }) => frame.depth))) }}>
        {boxes.map(({ frame, index, left, width }) => (
          <button
            class={shade(frame)}
            style={{ top: 19 * frame.depth, left: `${100 * left}%`, width: `${100 * width}%` }}
            title={describe(frame, frames[0])}
            onClick={() => session.update({ frame: index })}
          >
            <span>{frame.name}</span>{" "}
            <i>{frame.before_ns === null ? duration(frame.total_ns) : signedDuration(frame.total_ns - frame.before_ns)}</i>
          </button>
        ))}
      </div>
      <p class="faint">
        {Object.entries(keys).map(([name, meaning]) => (
          <span class="key">
            <i class={name} /> {meaning}
          </span>
        ))}
        Width is time on a core{compares && ", in both runs together"}; a click zooms.
        {!flame.has_callers && " Record with `taskscope run --stacks` to see callers."}
      </p>
      {folded}
    </>
  );
}

export function Functions({ session }: { session: Session }): JSX.Element {
  const { state, selection, task } = session;
  const [critical, observed] = session.run.overview.paths;
  const scopes: Record<string, [string, Parameters | null]> = {
    run: ["Whole run", {}],
    critical: ["Critical path", critical.steps > 0 ? {} : null],
    observed: ["Observed path", observed.steps > 0 ? {} : null],
    range: ["Selected time", selection && { from: Math.round(selection.begin), to: Math.round(selection.end) }],
    task: ["Selected task", task && { process: state.process, task: task.task }],
    difference: ["B against A", session.source.runs.length > 1 ? {} : null],
  };
  const scope = Object.hasOwn(scopes, state.scope) && scopes[state.scope][1] ? state.scope : "run";
  return (
    <>
      <p class="controls">
        <span class="joined">
          {Object.entries(scopes).map(([name, [title, parameters]]) => (
            <button
              aria-pressed={name === scope}
              disabled={!parameters}
              onClick={() => session.update({ scope: name, frame: 0 })}
            >
              {title}
            </button>
          ))}
        </span>
      </p>
      <Answered<Flame> session={session} question="flame" parameters={{ scope, ...scopes[scope][1] }}>
        {(flame) => <Graph session={session} flame={flame} />}
      </Answered>
    </>
  );
}
