// What `summary --from --to` says of the selected time.
import type { JSX } from "preact";
import { commandFor, rangeCommand } from "../data/commands";
import type { Range, Summary } from "../data/types";
import { count, duration, moment } from "../format";
import { useLoaded, type Session } from "../session";
import { Causes, countsOf } from "./Figures";

const maxKernels = 20;

function KernelTimes({ summary }: { summary: Summary }): JSX.Element {
  return (
    <table class="data" data-field="range-kernels">
      <tbody>
        {[...summary.kernels, ...summary.parallel_regions].slice(0, maxKernels).map((kernel) => (
          <tr>
            <th scope="row" class="name" title={kernel.name}>
              {kernel.name}
            </th>
            <td class="number">{count(kernel.count)}</td>
            <td class="number">{duration(kernel.total_ns)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function RangePanel({ session, range }: { session: Session; range: Range }): JSX.Element {
  const { run } = session;
  const key = `${session.state.run} ${range.begin} ${range.end}`;
  const loaded = useLoaded(
    async () => ({ key, answer: await run.summaryOf(range).catch((error: Error) => error.message) }),
    [key],
    session.report,
  );
  const answer = loaded?.key === key ? loaded.answer : "Analysing…";
  const summary = typeof answer === "string" ? null : answer;
  const length = range.end - range.begin;
  const command = rangeCommand(run.overview, range) ?? (answer === null && commandFor(run.overview, "view"));
  return (
    <div class="columns">
      <div>
        <h3>
          {duration(length)}{" "}
          <span class="faint">
            from {moment(range.begin, length / 100)} to {moment(range.end, length / 100)}
          </span>{" "}
          <button class="link" onClick={() => session.show(range, 0.05)}>
            Zoom to it
          </button>
        </h3>
        {typeof answer === "string" && <p class="faint">{answer}</p>}
        {answer === null && <p>A report holds no figures for a range. This gives them:</p>}
        {summary && <p data-field="range-counts">{countsOf(summary)}</p>}
        {summary && <p>{summary.verdict}</p>}
        {command && (
          <p>
            <code data-field="command">{command}</code>
          </p>
        )}
      </div>
      {summary && (
        <div>
          <Causes summary={summary} causes={run.overview.causes} withTimes />
          <KernelTimes summary={summary} />
        </div>
      )}
    </div>
  );
}
