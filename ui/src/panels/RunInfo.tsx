import type { JSX } from "preact";
import { count, countOf, duration } from "../format";
import type { Session } from "../session";

const maxListed = 64;

export function RunInfo({ session }: { session: Session }): JSX.Element {
  const { summary, path, main_offset: offset } = session.run.overview;
  const more = (total: number, noun: string): JSX.Element | false =>
    total > maxListed && <p class="faint">And {countOf(total - maxListed, `more ${noun}`)}.</p>;
  return (
    <div class="columns">
      <div>
        <dl>
          <dt>trace</dt>
          <dd>{path}</dd>
          {summary.processes.slice(0, maxListed).map((process) => (
            <>
              <dt>{process.rank === null ? "command" : `rank ${process.rank}`}</dt>
              <dd>
                <code>{process.command}</code>
              </dd>
              <dt>host</dt>
              <dd>
                {[process.host, process.processor, process.cores && countOf(process.cores, "core")]
                  .filter(Boolean)
                  .join(", ")}
              </dd>
              <dt>runtime</dt>
              <dd>
                {process.runtimes.map((runtime) => Object.values(runtime).filter(Boolean).join(" ")).join("; ") ||
                  "none seen"}
              </dd>
              {process.environment.length > 0 && (
                <>
                  <dt>settings</dt>
                  <dd>
                    <code>{process.environment.join(" ")}</code>
                  </dd>
                </>
              )}
            </>
          ))}
          <dt>warnings</dt>
          <dd>{summary.warnings.join("; ") || "none"}</dd>
          <dt>phases</dt>
          <dd>
            {summary.phases.slice(0, maxListed).map(({ phase, begin_ns, end_ns, starts_with }) => (
              <button
                class="link"
                title={starts_with}
                onClick={() => session.show({ begin: begin_ns + offset, end: end_ns + offset }, 0.03)}
              >
                {phase} ({duration(end_ns - begin_ns)})
              </button>
            ))}
          </dd>
        </dl>
        {more(summary.processes.length, "command")}
        {more(summary.phases.length, "phase")}
      </div>
      <div>
        <table class="data">
          <thead>
            <tr>
              <th>worker</th>
              {["tasks", "total", "executing", "sleeping"].map((title) => (
                <th class="number">{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {summary.workers.slice(0, maxListed).map((worker) => (
              <tr>
                <th scope="row" class="name" title={worker.name}>
                  {worker.name}
                </th>
                <td class="number">{count(worker.tasks)}</td>
                {[worker.total_ns, worker.executing_ns, worker.sleeping_ns].map((time) => (
                  <td class="number">{duration(time)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {more(summary.workers.length, "worker")}
      </div>
    </div>
  );
}
