import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Palette } from "../colours";
import type { Distribution, TaskReference, Times } from "../data/types";
import { count, duration, percent, shortName } from "../format";
import { kernelIn } from "../search";
import type { Session } from "../session";

type Row = Times & Distribution & { kind: string };

const maxRows = 500;
const longName = 60;

const columns: { title: string; value(row: Row): number | null; text(value: number): string }[] = [
  { title: "calls", value: (row) => row.count, text: count },
  { title: "total", value: (row) => row.total_ns, text: duration },
  { title: "mean", value: (row) => row.mean_ns, text: duration },
  { title: "min", value: (row) => row.min_ns, text: duration },
  { title: "p50", value: (row) => row.p50_ns, text: duration },
  { title: "p99", value: (row) => row.p99_ns, text: duration },
  { title: "max", value: (row) => row.max_ns, text: duration },
  {
    title: "GFlop/s",
    value: (row) => (row.flops === null || !row.total_ns ? null : row.flops / row.total_ns),
    text: (value) => value.toFixed(1),
  },
  { title: "observed path", value: (row) => row.critical_path_share ?? null, text: percent },
];

function Histogram({ row, colour }: { row: Row; colour: string }): JSX.Element {
  if (row.total_ns === null) return <span>–</span>;
  if (row.min_ns === null || row.max_ns === null)
    return <span title="only their count and total were kept">folded</span>;
  const tallest = Math.max(...row.histogram, 1);
  return (
    <svg
      class="histogram"
      width={3 * row.histogram.length}
      height="18"
      role="img"
      aria-label={`durations from ${duration(row.min_ns)} to ${duration(row.max_ns)}`}
    >
      {row.histogram.map((calls, i) => {
        const height = calls > 0 ? 2 + 16 * Math.sqrt(calls / tallest) : 0;
        return <rect x={3 * i} y={18 - height} width="2.25" height={height} fill={colour} />;
      })}
    </svg>
  );
}

export function Kernels({ session, search }: { session: Session; search: string }): JSX.Element {
  const { overview } = session.run;
  const [sort, setSort] = useState({ title: "total", descending: true });
  const palette = new Palette(overview, session.state.safe > 0);
  const lists = [
    ["kernels", ""],
    ["parallel_regions", "parallel"],
    ["regions", "region"],
  ] as const;
  const all = lists.flatMap(([list, kind]) =>
    overview.summary[list].map((times, i) => ({ ...times, ...overview[list][i], kind })),
  );
  const rows = all.filter((row) => row.name.toLowerCase().includes(kernelIn(search)));
  const open = (task: TaskReference | null, also = {}): void => {
    if (task) session.openTask(task.task, { process: task.process, also });
  };
  const select = ({ longest, category }: Row): void => {
    const standOut = { mode: 0, only: category };
    if (longest) open(longest, standOut);
    else session.visit(standOut);
  };
  if (rows.length === 0)
    return (
      <p class="faint">
        {all.length === 0 ? "This trace has no tasks and no regions." : "No name matches the search."}
      </p>
    );

  const shown = columns.filter((column) => rows.some((row) => column.value(row) !== null));
  const key = (row: Row): number =>
    sort.title === "outliers" ? row.outliers : (columns.find(({ title }) => title === sort.title)?.value(row) ?? -1);
  rows.sort(
    (a, b) => (sort.descending ? -1 : 1) * (sort.title === "kernel" ? a.name.localeCompare(b.name) : key(a) - key(b)),
  );
  const heading = (title: string): JSX.Element => (
    <th
      class={title === "kernel" ? "" : "number"}
      aria-sort={sort.title !== title ? "none" : sort.descending ? "descending" : "ascending"}
    >
      <button
        onClick={() => setSort({ title, descending: sort.title === title ? !sort.descending : title !== "kernel" })}
      >
        {title}
      </button>
    </th>
  );
  return (
    <table class="data" data-field="kernels">
      <thead>
        <tr>
          {heading("kernel")}
          {shown.map(({ title }) => heading(title))}
          <th>durations</th>
          {heading("outliers")}
        </tr>
      </thead>
      <tbody>
        {rows.slice(0, maxRows).map((row) => (
          <tr>
            <th scope="row" class="kernel" title={[row.name, row.source].filter(Boolean).join("\n")}>
              <div>
                <i class="swatch" style={{ background: palette.colour(row.category) }} />
                <button onClick={() => select(row)}>
                  {row.name.length > longName ? shortName(row.name) : row.name}
                </button>
                {row.kind && <span class="faint">&nbsp;{row.kind}</span>}
              </div>
            </th>
            {shown.map(({ value, text }) => (
              <td class="number">{value(row) === null ? "–" : text(value(row) as number)}</td>
            ))}
            <td>
              <Histogram row={row} colour={palette.colour(row.category)} />
            </td>
            <td class="number">
              {row.outliers > 0 ? (
                <button class="link" title="Show the worst" onClick={() => open(row.worst_outlier)}>
                  {count(row.outliers)}
                </button>
              ) : (
                "–"
              )}
            </td>
          </tr>
        ))}
      </tbody>
      {rows.length > maxRows && (
        <caption>
          The first {maxRows} of {count(rows.length)}; search to narrow them down.
        </caption>
      )}
    </table>
  );
}
