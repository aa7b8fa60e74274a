import type { JSX } from "preact";
import type { Diff, DiffRow } from "../data/types";
import { duration, signedDuration } from "../format";

function Changes({ title, rows }: { title: string; rows: DiffRow[] }): JSX.Element {
  const shown = rows
    .filter((row) => row.a_ns !== 0 || row.b_ns !== 0)
    .sort((a, b) => Math.abs(b.change_ns) - Math.abs(a.change_ns))
    .slice(0, 100);
  return (
    <table class="data">
      <thead>
        <tr>
          <th>{title}</th>
          <th class="number">A</th>
          <th class="number">B</th>
          <th class="number">change</th>
        </tr>
      </thead>
      <tbody>
        {shown.map((row) => (
          <tr>
            <th scope="row" class="name">
              {row.name}
            </th>
            <td class="number">{duration(row.a_ns)}</td>
            <td class="number">{duration(row.b_ns)}</td>
            <td class="number">{signedDuration(row.change_ns)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Compare({ diff }: { diff: Diff }): JSX.Element {
  return (
    <>
      <h3 data-field="change">
        B is {duration(Math.abs(diff.change_ns))} {diff.change_ns > 0 ? "slower" : "faster"} than A
      </h3>
      {diff.warnings.map((warning) => (
        <p class="warning">{warning}</p>
      ))}
      <div class="columns">
        <Changes title="wall time by cause" rows={diff.causes} />
        <Changes title="executing, by kernel" rows={diff.kernels} />
      </div>
    </>
  );
}
