// What `diff` says of the two runs.
import type { JSX } from "preact";
import type { Diff, DiffRow, DiffSide } from "../data/types";
import { count, countOf, duration, signedDuration } from "../format";

const maxRows = 100;

function Changes({ title, rows, withCalls }: { title: string; rows: DiffRow[]; withCalls?: boolean }): JSX.Element {
  const shown = rows
    .filter((row) => row.a_ns || row.b_ns || withCalls)
    .sort((a, b) => Math.abs(b.change_ns ?? 0) - Math.abs(a.change_ns ?? 0))
    .slice(0, maxRows);
  return (
    <table class="data" data-field={withCalls ? "kernel-changes" : "cause-changes"}>
      <thead>
        <tr>
          <th>{title}</th>
          {["A", "B", "change", ...(withCalls ? ["calls"] : [])].map((heading) => (
            <th class="number">{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {shown.map((row) => (
          <tr>
            <th scope="row" class="name" title={row.name}>
              {row.name}
            </th>
            <td class="number">{duration(row.a_ns)}</td>
            <td class="number">{duration(row.b_ns)}</td>
            <td class="number">{row.change_ns === null ? "–" : signedDuration(row.change_ns)}</td>
            {withCalls && (
              <td class="number">{[...new Set([row.a_count ?? 0, row.b_count ?? 0])].map(count).join(" → ")}</td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function inWords({ trace, wall_ns: wall, workers, tasks, edges }: DiffSide): string {
  const graph = countOf(tasks, "task") + (edges === null ? "" : `, ${countOf(edges, "edge")}`);
  return `${trace}: ${duration(wall)} on ${countOf(workers, "worker")}, ${graph}`;
}

export function Compare({ diff }: { diff: Diff }): JSX.Element {
  const settings = diff.changed_settings.map(({ name, a, b }) => `${name}, from ${a ?? "unset"} to ${b ?? "unset"}`);
  const facts = [
    ["A", inWords(diff.a)],
    ["B", inWords(diff.b)],
    ["changed", settings.join("; ")],
    ["graphs", diff.graph_differences.join("; ")],
  ];
  return (
    <div class="columns">
      <div>
        <h3 data-field="change">
          B is {duration(Math.abs(diff.change_ns))} {diff.change_ns > 0 ? "slower" : "faster"} than A
        </h3>
        <dl data-field="sides">{facts.map(([name, words]) => words && [<dt>{name}</dt>, <dd>{words}</dd>])}</dl>
        {diff.warnings.map((warning) => (
          <p class="warning">{warning}</p>
        ))}
        <Changes title="wall time by cause" rows={diff.causes} />
      </div>
      <Changes title="executing, by kernel" rows={diff.kernels} withCalls />
    </div>
  );
}
