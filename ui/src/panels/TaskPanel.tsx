import type { JSX } from "preact";
import type { Place, RemotePlace, Task } from "../data/types";
import { amount, bytes, count, duration, moment, shortName } from "../format";
import type { Session } from "../session";

export function TaskPanel({ session, task }: { session: Session; task: Task }): JSX.Element {
  const open = (number: number): void => session.openTask(number, { process: task.process });
  const remoteLink = (place: RemotePlace): JSX.Element => {
    const { rank } = session.run.overview.summary.processes[place.process];
    return (
      <button class="link" title={place.name} onClick={() => session.openTask(place.task, { process: place.process })}>
        {shortName(place.name)} on {rank === null ? `process ${place.process}` : `rank ${rank}`}
        {place.bytes !== null && ` (${bytes(place.bytes)})`}
      </button>
    );
  };
  const links = (places: Place[], remote: RemotePlace[]): JSX.Element[] | string =>
    places.length + remote.length === 0
      ? "no task"
      : [
          ...places.map((place) => (
            <button class="link" title={place.name} onClick={() => open(place.task)}>
              {shortName(place.name)}
            </button>
          )),
          ...remote.map(remoteLink),
        ];
  const volume = Object.entries({ read: task.bytes_read, written: task.bytes_written, moved: task.bytes_moved })
    .flatMap(([what, size]) => (size === null ? [] : [`${bytes(size)} ${what}`]))
    .join(", ");
  const alone = session.run.overview.summary.processes.length === 1;
  const noSlack = alone ? "none: on the critical path" : "none, within its process";
  const at = (time: number): string => moment(time, (task.end - task.begin) / 100 || 1);
  const facts: [string, string | number | null][] = [
    ["submitted", task.submit === null ? null : `${at(task.submit)}${task.site ? ` from ${task.site}` : ""}`],
    ["ready", task.ready === null ? null : at(task.ready)],
    ["queued", task.queue === null ? null : `${duration(task.queued_ns)} in the queue of ${task.queue}`],
    [
      "ran",
      task.lane === null
        ? "never"
        : `${at(task.begin)} to ${at(task.end)} on ${session.run.overview.lanes[task.lane].name}`,
    ],
    ["shown", task.outside ? "no: it lies outside the selected part of the run" : null],
    ["own time", `${duration(task.own_ns)}${task.outlier ? ", an outlier" : ""}`],
    ["slack", task.slack_ns === 0 ? noSlack : task.slack_ns === null ? null : duration(task.slack_ns)],
    ["code", task.source === task.site ? null : task.source],
    ...Object.entries(task.fields),
    ["size", task.size],
    ["priority", task.priority],
    ["iteration", task.iteration],
    ["sequence", task.sequence],
    ["flops", task.flops === null ? null : `${count(task.flops)} (${amount(task.flops / task.own_ns)} GFlop/s)`],
    ["bytes", task.bytes === null ? null : `${count(task.bytes)} (${amount(task.bytes / task.own_ns)} GB/s)`],
    ...Object.entries(task.events).map(([event, n]): [string, string] => [
      event,
      n === null ? "unavailable" : count(n),
    ]),
    ["volume", volume || null],
    [
      "data",
      task.data
        .map(({ name, mode, bytes: size }) => `${mode} ${name}${size === null ? "" : ` (${count(size)} B)`}`)
        .join(", ") || null,
    ],
  ];
  return (
    <div class="columns" data-field="task">
      <div>
        <h3>
          {task.name} <span class="faint">task {task.task}</span>
        </h3>
        <dl>
          {facts.map(
            ([name, value]) =>
              value !== null && (
                <>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </>
              ),
          )}
        </dl>
      </div>
      <div>
        <h3>What it waited for</h3>
        {task.waits.length === 0 && <p>{task.verdict}</p>}
        <dl>
          {task.waits.map((wait) => (
            <>
              <dt class="number">{duration(wait.duration_ns)}</dt>
              <dd>
                {wait.task > 0 ? (
                  <button class="link" onClick={() => open(wait.task)}>
                    {wait.text}
                  </button>
                ) : (
                  wait.text
                )}
              </dd>
            </>
          ))}
          {task.parent && [<dt>parent</dt>, <dd data-field="parent">{links([task.parent], [])}</dd>]}
          {task.children.length > 0 && [<dt>children</dt>, <dd data-field="children">{links(task.children, [])}</dd>]}
          <dt>needs</dt>
          <dd data-field="predecessors">{links(task.predecessors, task.remote_predecessors)}</dd>
          <dt>needed by</dt>
          <dd data-field="successors">{links(task.successors, task.remote_successors)}</dd>
        </dl>
      </div>
    </div>
  );
}
