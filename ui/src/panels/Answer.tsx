// The answer, as text: wall time against its bounds, where the workers' time went, and what to change.
import type { JSX } from "preact";
import { executing } from "../colours";
import { count, countOf, duration, percent } from "../format";
import type { Session } from "../session";

function Bar({
  label,
  title,
  share,
  colour,
  value,
}: {
  label: string;
  title: string;
  share: number;
  colour: string;
  value: string;
}): JSX.Element {
  return (
    <tr title={title}>
      <th scope="row">{label}</th>
      <td class="bar">
        <i style={{ width: `${100 * share}%`, background: colour }} />
      </td>
      <td class="number">{value}</td>
    </tr>
  );
}

export function Answer({ session }: { session: Session }): JSX.Element {
  const { summary, causes } = session.run.overview;
  const { graph, wall_ns: wall, communication: job } = summary;
  const withTasks = summary.tasks > 0 || !job;
  const capacity = Object.values(summary.time).reduce<number>((sum, time) => sum + (time ?? 0), 0);
  const shares = causes
    .map((cause, category) => ({ ...cause, category, share: (summary.time[`${cause.name}_ns`] ?? 0) / capacity }))
    .filter(({ share, category }) => share >= 0.001 || category === executing)
    .sort((a, b) => Number(b.category === executing) - Number(a.category === executing) || b.share - a.share);
  const bounds: [string, string, number | null][] = [
    ["this run", "wall time", wall],
    job && job.ranks.length > 1
      ? ["busiest rank", "its work per worker", graph.area_bound_ns]
      : ["work / workers", "if every worker were busy all the time", graph.area_bound_ns],
    ["critical path", "the longest chain of dependent work", graph.span_ns],
  ];
  return (
    <aside aria-label="The answer">
      <h1>
        <span data-field="wall">{duration(wall)}</span> <small>on {countOf(summary.workers.length, "worker")}</small>
      </h1>
      <p class="faint" data-field="counts">
        {[
          job && countOf(job.ranks.length, "rank"),
          withTasks && countOf(summary.tasks, "task"),
          summary.cancelled_tasks > 0 && `${count(summary.cancelled_tasks)} more cancelled`,
          withTasks &&
            summary.edges !== null &&
            (summary.edges > 0 ? countOf(summary.edges, "edge") : "no declared dependencies"),
          summary.messages !== null && countOf(summary.messages, "message"),
          summary.selection,
        ]
          .filter(Boolean)
          .join(" · ")}
        {!summary.complete && <strong class="warning"> · incomplete</strong>}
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
                    />
                  ),
              )}
            </tbody>
          </table>
        </section>
      )}

      {capacity > 0 && (
        <section>
          <h2>Where the workers’ time went</h2>
          <table class="bars" data-field="causes">
            <tbody>
              {shares.map(({ name, meaning, share, colour }) => (
                <Bar label={name} title={meaning} share={share} colour={colour} value={percent(share)} />
              ))}
            </tbody>
          </table>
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

      {[session.run.leftOut, ...summary.warnings].map((warning) => warning && <p class="warning note">{warning}</p>)}
    </aside>
  );
}
