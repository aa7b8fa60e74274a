import type { JSX } from "preact";
import { predictCommand } from "../data/commands";
import type { WhatIf } from "../data/source";
import type { Forecast, Prediction } from "../data/types";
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

const factors = [1.1, 1.25, 1.5, 2, 4, 10, 100];

function Controls({ session, workers }: { session: Session; workers: number }): JSX.Element {
  const { state, update } = session;
  const { overview, preparedForecasts: prepared } = session.run;
  const { what_ifs: offered, summary } = overview;
  const onWorkers = ({ currentTarget: { value } }: { currentTarget: { value: string } }): void =>
    update({ workers: Math.max(1, Math.round(Number(value)) || 1) });
  return (
    <p class="controls">
      {offered.workers_vary && (
        <label>
          Workers{summary.communication && " per rank"}{" "}
          {prepared ? (
            <select value={workers} onChange={onWorkers}>
              {offered.workers.map((count) => (
                <option>{count}</option>
              ))}
            </select>
          ) : (
            <input type="number" min="1" value={workers} onChange={onWorkers} />
          )}
        </label>
      )}
      <label>
        Faster kernel{" "}
        <select value={state.faster} onChange={(event) => update({ faster: event.currentTarget.value })}>
          <option value="">none</option>
          {[...new Set(offered.kernels)].map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </label>
      <select
        aria-label="Factor"
        disabled={!state.faster}
        value={state.factor}
        onChange={(event) => update({ factor: event.currentTarget.value })}
      >
        {factors.map((each) => (
          <option value={each}>{each}×</option>
        ))}
      </select>
      {summary.communication && (
        <select
          aria-label="Ranks"
          value={state.ideal}
          onChange={(event) => update({ ideal: event.currentTarget.value })}
        >
          <option value="">ranks as they were</option>
          <option value="balance">balanced ranks</option>
          <option value="network">an instant network</option>
        </select>
      )}
    </p>
  );
}

function Verdict({ forecast, point }: { forecast: Forecast; point: Prediction }): JSX.Element {
  const workers = countOf(point.workers, "worker");
  const range = point.low_ns === null ? "" : `Likely ${duration(point.low_ns)} to ${duration(point.high_ns)}`;
  return (
    <>
      <h3 data-field="prediction">
        {point.predicted_ns === null ? "No prediction" : duration(point.predicted_ns)}{" "}
        {forecast.ranks ? `for the job, on ${countOf(forecast.ranks, "rank")} of ${workers}` : `on ${workers}`}
      </h3>
      <p>
        {point.predicted_ns === null
          ? `It is unavailable, because ${forecast.unavailable}.`
          : range && `${range}${point.limited_by ? `; the main unknown is ${point.limited_by}` : ""}.`}{" "}
        No schedule can beat {duration(point.bound_ns)}. Replay error: {(100 * (forecast.replay_error ?? 0)).toFixed(1)}
        %.
      </p>
    </>
  );
}

export function Scaling({ session }: { session: Session }): JSX.Element {
  const { run, state } = session;
  const offered = run.overview.what_ifs;
  const workers =
    state.workers ||
    (offered.workers.find((count) => count >= 2 * offered.observed_workers) ?? offered.observed_workers);
  const isJob = run.overview.summary.communication !== null;
  const whatIf: WhatIf = {
    workers: offered.workers_vary ? [...new Set([...offered.workers, workers])].sort((a, b) => a - b) : [],
    speedup: state.faster ? { kernel: state.faster, factor: Number(state.factor) } : null,
    balance: isJob && state.ideal === "balance",
    instantNetwork: isJob && state.ideal === "network",
  };
  const key = JSON.stringify([state.run, whatIf]);
  const loaded = useLoaded(
    () => (offered.unavailable ? null : run.forecast(whatIf).then((forecast) => ({ key, forecast }))),
    [key],
    session.report,
  );
  if (offered.unavailable) return <p>A prediction is unavailable, because {offered.unavailable}.</p>;
  const forecast = loaded?.key === key ? loaded.forecast : undefined;
  const point = forecast?.scaling.find((each) => !offered.workers_vary || each.workers === workers);
  return (
    <div class="columns">
      <div>
        <Controls session={session} workers={workers} />
        {forecast === undefined && <p class="faint">Simulating…</p>}
        {forecast === null && <p>This report does not hold that prediction. This gives it:</p>}
        {forecast && !point && <p>A prediction is unavailable, because {forecast.unavailable}.</p>}
        {forecast && point && <Verdict forecast={forecast} point={point} />}
        <p>
          <code data-field="command">
            {predictCommand(run.overview, { ...whatIf, workers: offered.workers_vary ? [workers] : [] })}
          </code>
        </p>
        {forecast?.notes.map((note) => <p class="faint">Note: {note}.</p>)}
      </div>
      {forecast && forecast.scaling.length > 1 && <Curve forecast={forecast} chosen={workers} />}
    </div>
  );
}
