import type { JSX } from "preact";
import { duration } from "../format";
import type { Session } from "../session";
import { Answered } from "./answer";
import type { Sweep as Measured } from "./types";

const [width, height, left, bottom] = [460, 170, 56, 150];

function Plot({ sweep }: { sweep: Measured }): JSX.Element {
  const { points } = sweep.inputs[0];
  const band = sweep.forecast.scaling.filter((point) => point.low_ns !== null);
  const top = Math.max(...points.flatMap((point) => point.times_ns), ...band.map((point) => point.high_ns ?? 0));
  const [fewest, most] = [points[0], points[points.length - 1]].map((point) => Math.log2(Math.max(1, point.workers)));
  const x = (workers: number): number =>
    left + 16 + ((Math.log2(Math.max(1, workers)) - fewest) / (most - fewest || 1)) * (width - left - 32);
  const y = (time: number | null): number => bottom - ((time ?? 0) / top) * (bottom - 22);
  const line = (list: typeof band, field: "predicted_ns" | "low_ns" | "high_ns"): string =>
    list.map((point) => `${x(point.workers)},${y(point[field])}`).join(" ");
  return (
    <svg class="curve" viewBox={`0 0 ${width} ${height}`} role="img" aria-label="Time against the number of workers">
      <text x={left} y="10">
        time by workers; dots: measured; band: predicted from this run alone
      </text>
      {[0, top / 2, top].map((time) => (
        <>
          <line x1={left} x2={width} y1={y(time)} y2={y(time)} />
          <text x={left - 6} y={y(time) + 4} text-anchor="end">
            {duration(time)}
          </text>
        </>
      ))}
      <polygon points={`${line(band, "low_ns")} ${line([...band].reverse(), "high_ns")}`} />
      <polyline points={line(band, "predicted_ns")} />
      {points.map(({ workers, times_ns }) => (
        <>
          <text x={x(workers)} y={height - 4} text-anchor="middle">
            {workers}
          </text>
          {times_ns.map((time) => (
            <circle class="measured" cx={x(workers)} cy={y(time)} r="3.5">
              <title>{duration(time)}</title>
            </circle>
          ))}
        </>
      ))}
    </svg>
  );
}

function Points({ sweep }: { sweep: Measured }): JSX.Element {
  const { scaling, unavailable } = sweep.forecast;
  const rangeOn = (workers: number): string => {
    const point = scaling.find((each) => each.workers === workers);
    return point?.low_ns ? `${duration(point.low_ns)} to ${duration(point.high_ns)}` : "–";
  };
  return (
    <table class="data">
      <caption>
        {unavailable
          ? `A prediction is unavailable, because ${unavailable}.`
          : "A time above the band means that the work itself slows down there; `taskscope sweep` names the kernels."}{" "}
        {sweep.warnings.join(". ")}
      </caption>
      <thead>
        <tr>
          <th>input</th>
          {["workers", "median", "predicted"].map((title) => (
            <th class="number">{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {sweep.inputs.flatMap(({ name, points }, input) =>
          points.map(({ workers, median_ns }) => (
            <tr>
              <th class="name" title={name}>
                {name}
              </th>
              <td class="number">{workers}</td>
              <td class="number">{duration(median_ns)}</td>
              <td class="number">{input === 0 ? rangeOn(workers) : "–"}</td>
            </tr>
          )),
        )}
      </tbody>
    </table>
  );
}

export function Sweep({ session }: { session: Session }): JSX.Element {
  return (
    <Answered<Measured> session={session} question="series">
      {(sweep) => (
        <div class="columns">
          <Points sweep={sweep} />
          <Plot sweep={sweep} />
        </div>
      )}
    </Answered>
  );
}
