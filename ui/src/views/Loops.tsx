import type { JSX } from "preact";
import { count, duration } from "../format";
import type { Session } from "../session";
import { Answered } from "./answer";
import type { LoopShares } from "./types";

function Shares({ workers }: { workers: LoopShares["loops"][number]["workers"] }): JSX.Element {
  const most = Math.max(1, ...workers.map(({ work_ns }) => work_ns));
  return (
    <span class="shares">
      {workers.map(({ name, work_ns }) => (
        <i title={`${name}: ${duration(work_ns)}`} style={{ backgroundSize: `100% ${(100 * work_ns) / most}%` }} />
      ))}
    </span>
  );
}

export function Loops({ session }: { session: Session }): JSX.Element {
  const ofRanks = session.run.overview.summary.processes.length > 1;
  return (
    <Answered<LoopShares> session={session} question="loops">
      {({ loops, count: all }) => (
        <table class="data">
          <caption>
            {loops.length < all && `The ${loops.length} longest of ${count(all)}. `}
            {ofRanks && "Of the process that executed most. "}A bar for each thread's work: even bars are a balanced
            loop.
          </caption>
          <thead>
            <tr>
              <th>loop</th>
              <th>threads</th>
              {["executions", "schedule", "work", "imbalance", "runtime"].map((title) => (
                <th class="number">{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {loops.map(({ name, verdict, workers, loops: [loop] }) => (
              <tr title={`${name}\n${verdict}`}>
                <th class="name">
                  <button
                    class="link"
                    disabled={!loop.source}
                    onClick={() => session.update({ tab: "Source", source: loop.source ?? "" })}
                  >
                    {name}
                  </button>
                </th>
                <td>
                  <Shares workers={workers} />
                </td>
                <td class="number">{count(loop.count)}</td>
                <td class="number">{loop.schedule ?? "–"}</td>
                {[loop.work_ns, loop.imbalance_ns, loop.runtime_ns].map((time) => (
                  <td class="number">{duration(time)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Answered>
  );
}
