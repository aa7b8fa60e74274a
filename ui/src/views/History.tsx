import type { JSX } from "preact";
import { duration } from "../format";
import type { Session } from "../session";
import { Answered } from "./answer";
import type { History as Runs } from "./types";

function nameOf({ label, commit, trace }: Runs["runs"][number]): string {
  return label ?? commit?.slice(0, 9) ?? trace.slice(trace.lastIndexOf("/") + 1);
}

function Trend({ history, trend }: { history: Runs; trend: Runs["trends"][number] }): JSX.Element {
  const changes = history.changes.filter(({ kind, name }) => kind === trend.kind && name === trend.name);
  const most = Math.max(1, ...trend.values_ns);
  return (
    <tr>
      <th class="name" title={trend.name}>
        {trend.name} {trend.kind !== "wall" && <span class="faint">{trend.kind}</span>}
      </th>
      <td>
        <span class="shares">
          {trend.values_ns.map((value, run) => (
            <i
              class={changes.some((change) => change.run === run) ? "changed" : ""}
              title={`${nameOf(history.runs[run])}: ${duration(value)}`}
              style={{ backgroundSize: `100% ${(100 * value) / most}%` }}
            />
          ))}
        </span>
      </td>
      <td class="number">{duration(trend.values_ns[trend.values_ns.length - 1])}</td>
      <td>
        {changes
          .map(
            ({ run, before_ns, after_ns, confirmed }) =>
              `${duration(before_ns)} to ${duration(after_ns)} at ${nameOf(history.runs[run])}${confirmed ? "" : " (one run only)"}`,
          )
          .join("; ")}
      </td>
    </tr>
  );
}

export function History({ session }: { session: Session }): JSX.Element {
  return (
    <Answered<Runs> session={session} question="series">
      {(history) => (
        <table class="data trends">
          <caption>
            A bar for each run, oldest first, marked where the level changed. Causes and kernels are per worker. The
            timeline shows the latest run. {history.warnings.join(". ")}
          </caption>
          <thead>
            <tr>
              <th />
              <th>runs</th>
              <th class="number">latest</th>
              <th>changed</th>
            </tr>
          </thead>
          <tbody>
            {history.trends.map((trend) => (
              <Trend history={history} trend={trend} />
            ))}
          </tbody>
        </table>
      )}
    </Answered>
  );
}
