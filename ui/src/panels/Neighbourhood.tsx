// The selected task in its graph: two steps back, and two steps on. Dashed edges lead from a parent to its child.
import type { JSX } from "preact";
import { inkOn, Palette } from "../colours";
import type { Place, Task } from "../data/types";
import { shortName } from "../format";
import { useLoaded, type Session } from "../session";
import { fitted } from "../timeline/painter";

const perColumn = 6;
const [nodeWidth, nodeHeight, columnStep, rowStep] = [112, 20, 164, 28];

const backOf = ({ parent, predecessors }: Task): Place[] => (parent ? [...predecessors, parent] : predecessors);
const onFrom = ({ successors, children }: Task): Place[] => [...successors, ...children];

export function Neighbourhood({ session, task }: { session: Session; task: Task }): JSX.Element {
  const palette = new Palette(session.run.overview, session.state.safe > 0);
  const before = backOf(task).slice(-perColumn);
  const after = onFrom(task).slice(0, perColumn);
  // A report may have left a neighbour out; the graph then stops there.
  const load = (place: Place): Promise<Task | null> =>
    session.run.task(task.process, String(place.task)).catch(() => null);
  const loaded = useLoaded(() => Promise.all([...before, ...after].map(load)), [task], session.report) ?? [];
  const known = [task, ...loaded.filter((each): each is Task => each !== null)];

  const nodes = new Map<number, { place: Place; x: number; y: number }>();
  const further = (near: Place[], side: (task: Task) => Place[]): Place[] =>
    near.flatMap((place) => known.filter((each) => each.task === place.task).flatMap(side));
  const columns: [number, Place[]][] = [
    [2, [task]],
    [1, before],
    [3, after],
    [0, further(before, backOf)],
    [4, further(after, onFrom)],
  ];
  for (const [column, places] of columns) {
    const fresh = [
      ...new Map(places.filter((place) => !nodes.has(place.task)).map((place) => [place.task, place])).values(),
    ].slice(0, perColumn);
    fresh.forEach((place, row) =>
      nodes.set(place.task, {
        place,
        x: 2 + column * columnStep,
        y: 4 + (row + (perColumn - fresh.length) / 2) * rowStep,
      }),
    );
  }
  const edges = known.flatMap((each) => [
    ...backOf(each).map((other) => ({ ends: [other.task, each.task], spawns: other === each.parent })),
    ...onFrom(each).map((other) => ({ ends: [each.task, other.task], spawns: each.children.includes(other) })),
  ]);
  const hidden = backOf(task).length + onFrom(task).length - before.length - after.length;
  const walk = (place: Place): void => session.openTask(place.task, { process: task.process, also: { tab: "Graph" } });
  return (
    <>
      <svg
        class="graph"
        viewBox={`0 0 ${4 * columnStep + nodeWidth + 4} ${perColumn * rowStep}`}
        role="group"
        aria-label={`The graph around ${task.name}`}
      >
        {edges.map(({ ends, spawns }) => {
          const [from, to] = ends.map((end) => nodes.get(end));
          if (!from || !to || from.x >= to.x) return null;
          const [x0, y0, x1, y1] = [from.x + nodeWidth, from.y + nodeHeight / 2, to.x, to.y + nodeHeight / 2];
          return (
            <path
              class={spawns ? "spawns" : ""}
              d={`M${x0} ${y0}C${x0 + 26} ${y0} ${x1 - 26} ${y1} ${x1} ${y1}m-5 -3l5 3l-5 3`}
            />
          );
        })}
        {[...nodes.values()].map(({ place, x, y }) => (
          <g
            transform={`translate(${x} ${y})`}
            class={place.task === task.task ? "chosen" : ""}
            key={place.task}
            role="button"
            tabindex={0}
            onClick={() => walk(place)}
            onKeyDown={(event) => event.key === "Enter" && walk(place)}
          >
            <title>{place.name}</title>
            <rect width={nodeWidth} height={nodeHeight} rx="4" fill={palette.colour(place.category)} />
            <text x={nodeWidth / 2} y="14" text-anchor="middle" fill={inkOn(palette.colour(place.category))}>
              {fitted(shortName(place.name), nodeWidth - 6)}
            </text>
          </g>
        ))}
      </svg>
      <p class="faint">
        Click a task to move there.{edges.some(({ spawns }) => spawns) && " Dashed: from a parent to its child."}
        {hidden > 0 && " More neighbours are listed under Task."}
      </p>
    </>
  );
}
