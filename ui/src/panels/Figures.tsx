// The parts of a summary that are shown alike for a whole run and for a range of it.
import type { JSX } from "preact";
import { executing } from "../colours";
import type { Overview, Summary } from "../data/types";
import { count, countOf, duration, percent } from "../format";

export function Bar({
  label,
  title,
  share,
  colour,
  value,
  onClick,
}: {
  label: string;
  title: string;
  share: number;
  colour: string;
  value: string;
  onClick?(): void;
}): JSX.Element {
  return (
    <tr title={title}>
      <th scope="row">
        {onClick ? (
          <button class="link" onClick={onClick}>
            {label}
          </button>
        ) : (
          label
        )}
      </th>
      <td class="bar">
        <i style={{ width: `${100 * share}%`, background: colour }} />
      </td>
      <td class="number">{value}</td>
    </tr>
  );
}

export function countsOf(summary: Summary): string {
  const job = summary.communication;
  const withTasks = summary.tasks > 0 || (!job && summary.parallel_regions.length === 0);
  return [
    job && countOf(job.ranks.length, "rank"),
    !withTasks && !job && countOf(summary.parallel_regions.length, "parallel region"),
    withTasks && countOf(summary.tasks, "task"),
    summary.cancelled_tasks > 0 && `${count(summary.cancelled_tasks)} more cancelled`,
    withTasks &&
      summary.edges !== null &&
      (summary.edges > 0 ? countOf(summary.edges, "edge") : "no declared dependencies"),
    summary.messages !== null && countOf(summary.messages, "message"),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function capacityOf(summary: Summary): number {
  return Object.values(summary.time).reduce<number>((sum, time) => sum + (time ?? 0), 0);
}

export function Causes(props: { summary: Summary; causes: Overview["causes"]; withTimes?: boolean }): JSX.Element {
  const capacity = capacityOf(props.summary) || 1;
  const rows = props.causes
    .map((cause, category) => ({ ...cause, category, time: props.summary.time[`${cause.name}_ns`] ?? 0 }))
    .filter(({ time, category }) => time / capacity >= 0.001 || category === executing)
    .sort((a, b) => Number(b.category === executing) - Number(a.category === executing) || b.time - a.time);
  return (
    <table class="bars" data-field={props.withTimes ? "range" : "causes"}>
      <tbody>
        {rows.map(({ name, meaning, time, colour }) => {
          const value = (props.withTimes ? `${duration(time)} · ` : "") + percent(time / capacity);
          return <Bar label={name} title={meaning} share={time / capacity} colour={colour} value={value} />;
        })}
      </tbody>
    </table>
  );
}
