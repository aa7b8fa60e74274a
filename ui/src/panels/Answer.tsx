// The answer, as text: wall time against its bounds, where the workers' time went, and what to change.
import type { JSX } from "preact";
import { countOf, duration, percent } from "../format";
import type { Session } from "../session";
import { Bar, capacityOf, Causes, countsOf } from "./Figures";

export function Answer({ session }: { session: Session }): JSX.Element {
  const { summary, causes, paths } = session.run.overview;
  const { graph, communication: job } = summary;
  const wall = summary.wall_ns ?? 0;
  const [critical] = paths;
  const showPath = (): void => session.visit({ path: 1, step: -1, from: 0, to: 0 });
  const notes = [session.run.leftOut, ...summary.warnings].map((note) => note && <p class="warning note">{note}</p>);
  const bounds: [string, string, number | null][] = [
    ["this run", "wall time", wall],
    job && job.ranks.length > 1
      ? ["busiest rank", "its work per worker", graph.area_bound_ns]
      : ["work / workers", "if every worker were busy all the time", graph.area_bound_ns],
    [critical.name, critical.meaning, graph.span_ns],
  ];
  return (
    <aside aria-label="The answer">
      {!summary.complete && (
        <div class="notice" data-field="notice">
          <strong>This trace is incomplete.</strong>
          {notes}
        </div>
      )}
      <h1>
        <span data-field="wall">{summary.wall_ns === null ? "A graph without times" : duration(wall)}</span>{" "}
        {summary.workers.length > 0 && <small>on {countOf(summary.workers.length, "worker")}</small>}
      </h1>
      <p class="faint" data-field="counts">
        {[countsOf(summary), summary.selection].filter(Boolean).join(" · ")}
      </p>

      {graph.bound_ns === null ? (
        <p>The bounds and the causes of idle time are unavailable, because {graph.unavailable}.</p>
      ) : (
        <section>
          <h2>
            No schedule can beat <span data-field="bound">{duration(graph.bound_ns)}</span>
          </h2>
          <table class="bars">
            <tbody>
              {bounds.map(
                ([label, title, time], i) =>
                  time !== null && (
                    <Bar
                      label={label}
                      title={title}
                      share={time / wall}
                      colour={i === 0 ? "var(--accent)" : "var(--muted)"}
                      value={duration(time)}
                      onClick={label === critical.name && critical.steps > 0 ? showPath : undefined}
                    />
                  ),
              )}
            </tbody>
          </table>
        </section>
      )}

      {capacityOf(summary) > 0 && (
        <section>
          <h2>Where the workers’ time went</h2>
          <Causes summary={summary} causes={causes} />
        </section>
      )}

      <section>
        <h2>What to change</h2>
        {summary.findings.length === 0 && <p class="verdict">{summary.verdict}</p>}
        <ol class="findings">
          {summary.findings.map((finding, i) => (
            <li
              class={i === session.state.finding ? "open" : ""}
              onClick={() => getSelection()?.isCollapsed !== false && session.openFinding(i)}
            >
              <h3>
                <button aria-pressed={i === session.state.finding}>{finding.title}</button>
              </h3>
              {finding.gain_ns !== null && (
                <p class="gain">
                  {finding.at_most ? "at most" : "about"} {duration(finding.gain_ns)} faster (
                  {percent(finding.gain_ns / wall)})
                </p>
              )}
              <p>{finding.evidence}</p>
              <p class="faint">{finding.action}</p>
            </li>
          ))}
        </ol>
      </section>

      {summary.complete && notes}
    </aside>
  );
}
