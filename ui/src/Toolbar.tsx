import type { JSX } from "preact";
import { count } from "./format";
import type { Session } from "./session";
import { saveFigure } from "./timeline/figure";
import type { TimelineHandle } from "./timeline/Timeline";

export function Toolbar({ session, handle }: { session: Session; handle: TimelineHandle }): JSX.Element {
  const { state, update, source } = session;
  const { modes, paths, arrow_count: arrows, hand_over_count: handOvers } = session.run.overview;
  const { steps } = paths[Math.max(0, state.path - 1)];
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
        <span title="Colours that colour-blind readers can tell apart">Safe colours</span>
      </label>
      <select
        aria-label="Path"
        title={paths[state.path - 1]?.meaning}
        value={state.path}
        onChange={(event) => update({ path: Number(event.currentTarget.value), step: -1 })}
      >
        <option value={0}>no path</option>
        {paths.map((path, i) => (
          <option value={i + 1} disabled={path.steps === 0}>
            {path.name}
          </option>
        ))}
      </select>
      <span class="joined">
        <button disabled={steps === 0} aria-label="Previous step of the path" onClick={() => session.stepPath(-1)}>
          ‹
        </button>
        <button disabled={steps === 0} aria-label="Next step of the path" onClick={() => session.stepPath(1)}>
          ›
        </button>
      </span>
      {state.path > 0 && state.step >= 0 && (
        <span class="faint" data-field="step">
          {count(state.step + 1)} of {count(steps)}
        </span>
      )}
      {arrows + handOvers > 0 && (
        <label>
          <input
            type="checkbox"
            checked={state.messages > 0}
            onChange={() => update({ messages: state.messages ? 0 : 1 })}
          />{" "}
          {arrows > 0 ? "Messages" : "Locks"}
        </label>
      )}
      <span class="spacer" />
      <button disabled={state.to === 0} onClick={() => session.visit({ from: 0, to: 0 })}>
        Whole run
      </button>
      <span class="joined">
        {(["svg", "png"] as const).map((format) => (
          <button
            title="Save the current view, with all its lanes"
            onClick={() => saveFigure(session.run, handle.scenes[state.run], format).catch(session.report)}
          >
            {format.toUpperCase()}
          </button>
        ))}
      </span>
    </div>
  );
}
