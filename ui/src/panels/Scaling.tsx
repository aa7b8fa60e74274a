import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Forecast } from "../data/types";
import { amount, countOf, duration } from "../format";
import { useLoaded, type Session } from "../session";

const [width, height, left, bottom] = [460, 170, 40, 150];

function Curve({ forecast, chosen }: { forecast: Forecast; chosen: number }): JSX.Element {
  const points = forecast.scaling;
  const speedup = (time: number | null): number => (time ? forecast.observed_ns / time : 0);
  const top = Math.max(...points.map((point) => speedup(point.bound_ns)), 1);
  const [fewest, most] = [points[0].workers, points[points.length - 1].workers].map(Math.log2);
  const x = (workers: number): number =>
    left + ((Math.log2(workers) - fewest) / (most - fewest || 1)) * (width - left - 14);
  const y = (factor: number): number => bottom - (factor / top) * (bottom - 16);
  const known = points.filter((point) => point.predicted_ns !== null);
  const line = (list: typeof points, field: "bound_ns" | "predicted_ns" | "low_ns" | "high_ns"): string =>
    list.map((point) => `${x(point.workers)},${y(speedup(point[field]))}`).join(" ");
  return (
    <svg
      class="curve"
      viewBox={`0 0 ${width} ${height}`}
      role="img"
      aria-label="Speed-up against the number of workers"
    >
      {[0, top / 2, top].map((factor) => (
        <>
          <line x1={left} x2={width} y1={y(factor)} y2={y(factor)} />
          <text x={left - 6} y={y(factor) + 4} text-anchor="end">
            {amount(Number(factor.toPrecision(2)))}×
          </text>
        </>
      ))}
      <text x={left} y="10">
        speed-up over this run, by workers; dashed: the bound
      </text>
      {points.map(({ workers }) => (
        <text x={x(workers)} y={height - 4} text-anchor="middle">
          {workers}
        </text>
      ))}
      <polygon points={`${line(known, "low_ns")} ${line([...known].reverse(), "high_ns")}`} />
      <polyline class="bound" points={line(points, "bound_ns")} />
      <polyline points={line(known, "predicted_ns")} />
      {known.map((point) => (
        <circle cx={x(point.workers)} cy={y(speedup(point.predicted_ns))} r={point.workers === chosen ? 5 : 2.5} />
      ))}
    </svg>
  );
}

export function Scaling({ session }: { session: Session }): JSX.Element {
  const {
    overview: { summary },
    preparedForecasts: prepared,
  } = session.run;
  const observed = Math.max(1, summary.workers.filter(({ process }) => process === summary.main_process).length);
  const [workers, setWorkers] = useState(2 * observed);
  const [kernel, setKernel] = useState("");
  const [factor, setFactor] = useState(2);
  const usual = summary.tasks > 100_000 ? [] : [1, 2, 4, 8, 16, 32, 64, 128];
  const counts =
    prepared?.[0].scaling.map((point) => point.workers) ??
    [...new Set([...usual, observed, 2 * observed, workers])].sort((a, b) => a - b);
  const kernels =
    prepared?.flatMap(({ speedups }) => speedups.map((each) => each.kernel)) ??
    [...summary.kernels, ...summary.parallel_regions].slice(0, 100).map(({ name }) => name);
  const whatIf = { workers: counts, speedup: kernel ? { kernel, factor } : null };
  const key = JSON.stringify(whatIf);
  const loaded = useLoaded(
    async () => ({ key, forecast: await session.run.forecast(whatIf) }),
    [session.run, key],
    session.report,
  );
  if (!loaded) return <p class="faint">Simulating…</p>;
  const { forecast } = loaded;
  if (forecast.scaling.length === 0) return <p>A prediction is unavailable, because {forecast.unavailable}.</p>;
  const point = loaded.key === key ? forecast.scaling.find((each) => each.workers === workers) : undefined;
  const onWorkers = ({ currentTarget: { value } }: { currentTarget: { value: string } }): void =>
    setWorkers(Math.min(65536, Math.max(1, Math.round(Number(value)) || 1)));
  return (
    <div class="columns">
      <div>
        <p class="controls">
          <label>
            Workers{" "}
            {prepared ? (
              <select value={workers} onChange={onWorkers}>
                {counts.map((count) => (
                  <option>{count}</option>
                ))}
              </select>
            ) : (
              <input type="number" min="1" max="65536" value={workers} onChange={onWorkers} />
            )}
          </label>
          <label>
            Faster kernel{" "}
            <select value={kernel} onChange={(event) => setKernel(event.currentTarget.value)}>
              <option value="">none</option>
              {[...new Set(kernels)].map((name) => (
                <option value={name}>{name}</option>
              ))}
            </select>
          </label>
          <select
            aria-label="Factor"
            disabled={!kernel}
            value={factor}
            onChange={(event) => setFactor(Number(event.currentTarget.value))}
          >
            {(prepared ? [2, 4] : [1.1, 1.25, 1.5, 2, 4, 10, 100]).map((each) => (
              <option value={each}>{each}×</option>
            ))}
          </select>
        </p>
        {!point ? (
          <p class="faint">Simulating…</p>
        ) : (
          <>
            <h3 data-field="prediction">
              {point.predicted_ns === null ? "No prediction" : duration(point.predicted_ns)} on{" "}
              {countOf(workers, "worker")}
            </h3>
            <p>
              {point.predicted_ns === null
                ? `It is unavailable, because ${forecast.unavailable}.`
                : `Likely ${duration(point.low_ns)} to ${duration(point.high_ns)}${point.limited_by ? `; the main unknown is ${point.limited_by}` : ""}.`}{" "}
              No schedule can beat {duration(point.bound_ns)}. Replay error:{" "}
              {(100 * (forecast.replay_error ?? 0)).toFixed(1)}%.
            </p>
          </>
        )}
        {forecast.notes.map((note) => (
          <p class="faint">Note: {note}.</p>
        ))}
      </div>
      <Curve forecast={forecast} chosen={workers} />
    </div>
  );
}
