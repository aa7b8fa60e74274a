// The ranks of an MPI job side by side, and who sent how much to whom.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Communication, Rank, Traffic } from "../data/types";
import { bytes, count, countOf, duration, percent } from "../format";
import type { Session } from "../session";

const maxListed = 256;

const columns: [string, (rank: Rank) => number | null][] = [
  ["executing", (rank) => rank.time.executing_ns],
  ["communication", (rank) => rank.time.communication_ns],
  ["for senders", (rank) => rank.late_sender_ns],
  ["for receivers", (rank) => rank.late_receiver_ns],
  ["in collectives", (rank) => rank.collective_wait_ns],
  ["observed path", (rank) => rank.critical_path_ns],
];

function totalOf(rank: Rank): number {
  return Object.values(rank.time).reduce((sum, time) => sum + time, 0);
}

function Overview({ session, job }: { session: Session; job: Communication }): JSX.Element {
  const { causes, summary } = session.run.overview;
  const [sortedBy, sortBy] = useState(-1);
  const key = (rank: Rank): number => (sortedBy < 0 ? rank.rank : -(columns[sortedBy][1](rank) ?? 0));
  const ranks = [...job.ranks].sort((a, b) => key(a) - key(b));
  const longest = ranks.reduce((most, rank) => Math.max(most, totalOf(rank)), 1);
  const heading = (title: string, column: number): JSX.Element => (
    <th
      class={column < 0 ? "" : "number"}
      aria-sort={column !== sortedBy ? "none" : column < 0 ? "ascending" : "descending"}
    >
      <button class="link" onClick={() => sortBy(column)}>
        {title}
      </button>
    </th>
  );
  return (
    <div class="rank-overview">
      <table class="data" data-field="ranks">
        <thead>
          <tr>
            {heading("rank", -1)}
            <th>worker time</th>
            {columns.map(([title], i) => heading(title, i))}
          </tr>
        </thead>
        <tbody>
          {ranks.slice(0, maxListed).map((rank) => (
            <tr aria-selected={rank.process === session.state.marked} onClick={() => session.showProcess(rank.process)}>
              <th scope="row">
                <button class="link" title={`Show its lanes (on ${summary.processes[rank.process].host})`}>
                  {rank.rank}
                </button>
              </th>
              <td class="stack">
                {causes.map(({ name, colour }) => {
                  const time = rank.time[`${name}_ns`];
                  const title = `${name}: ${duration(time)} (${percent(time / totalOf(rank))})`;
                  return (
                    time > 0 && <i title={title} style={{ width: `${(100 * time) / longest}%`, background: colour }} />
                  );
                })}
              </td>
              {columns.map(([, value]) => (
                <td class="number">{duration(value(rank))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {ranks.length > maxListed && (
        <p class="faint">And {countOf(ranks.length - maxListed, "more rank")}; sort by a column to see the extremes.</p>
      )}
    </div>
  );
}

function Matrix({ job }: { job: Communication }): JSX.Element {
  const [measure, setMeasure] = useState<"bytes" | "messages">("bytes");
  const [hovered, hover] = useState<Traffic | null>(null);
  if (job.traffic.length === 0) return <p class="faint">No rank sent a point-to-point message.</p>;
  const { ranks_per_row: perRow, size } = job;
  const rows = Math.ceil(size / perRow);
  const largest = job.traffic.reduce((most, cell) => (cell[measure] > most[measure] ? cell : most));
  const named = (first: number): string =>
    perRow === 1 ? `rank ${first}` : `ranks ${first}–${Math.min(first + perRow, size) - 1}`;
  const shown = hovered ?? largest;
  return (
    <div class="traffic">
      <div class="matrix">
        <span class="faint across">to 0 … {count(size - 1)}</span>
        <span class="faint down">from 0 … {count(size - 1)}</span>
        <svg
          viewBox={`0 0 ${rows} ${rows}`}
          role="img"
          aria-label="Traffic between ranks"
          onPointerLeave={() => hover(null)}
        >
          {job.traffic.map((cell) => (
            <rect
              x={cell.to / perRow}
              y={cell.from / perRow}
              width={rows > 32 ? 1 : 0.96}
              height={rows > 32 ? 1 : 0.96}
              fill-opacity={0.12 + (0.88 * cell[measure]) / (largest[measure] || 1)}
              onPointerEnter={() => hover(cell)}
            />
          ))}
        </svg>
      </div>
      <div>
        <span class="joined">
          {(["bytes", "messages"] as const).map((name) => (
            <button aria-pressed={name === measure} onClick={() => setMeasure(name)}>
              {name}
            </button>
          ))}
        </span>
        <p data-field="cell">
          {hovered ? "" : "Most: "}
          {named(shown.from)} → {named(shown.to)}
          <br />
          {bytes(shown.bytes)} in {countOf(shown.messages, "message")}
        </p>
      </div>
    </div>
  );
}

export function Ranks({ session, job }: { session: Session; job: Communication }): JSX.Element {
  return (
    <div class="ranks">
      <Overview session={session} job={job} />
      <Matrix job={job} />
    </div>
  );
}
