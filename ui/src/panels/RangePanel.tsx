import type { JSX } from "preact";
import { Palette } from "../colours";
import { timeByCategory } from "../data/picture";
import type { Range } from "../data/types";
import { duration, moment, percent } from "../format";
import { useLoaded, type Session } from "../session";

export function RangePanel({ session, range }: { session: Session; range: Range }): JSX.Element {
  const { overview } = session.run;
  const palette = new Palette(overview, session.state.safe > 0);
  const query = {
    range,
    width: 1,
    mode: 0,
    firstLane: 0,
    laneCount: overview.lanes.length,
    withPath: false,
    withMessages: false,
  };
  const picture = useLoaded(() => session.run.picture(query), [session.run, range.begin, range.end], session.report);
  const totals = new Map<number, number>();
  picture?.lanes.forEach((lane, i) => {
    if (overview.lanes[i]?.kind !== "worker") return;
    for (const [category, time] of timeByCategory(picture, lane, range))
      totals.set(category, (totals.get(category) ?? 0) + time);
  });
  const capacity = [...totals.values()].reduce((sum, time) => sum + time, 0);
  const length = range.end - range.begin;
  const own = (time: number): string => `${Math.max(0, Math.round(time - overview.main_offset))}ns`;
  return (
    <div class="columns">
      <div>
        <h3>
          {duration(length)}{" "}
          <span class="faint">
            from {moment(range.begin, length / 100)} to {moment(range.end, length / 100)}
          </span>
        </h3>
        <p>
          <button class="link" onClick={() => session.show(range, 0.05)}>
            Zoom to it
          </button>
        </p>
        {!overview.summary.selection && (
          <p class="faint">
            For its counts and findings:
            <br />
            <code>
              taskscope summary --from {own(range.begin)} --to {own(range.end)}
            </code>
          </p>
        )}
      </div>
      <table class="bars" data-field="range">
        <tbody>
          {[...totals]
            .sort((a, b) => b[1] - a[1])
            .map(([category, time]) => (
              <tr>
                <th scope="row" class="name">
                  {palette.name(category)}
                </th>
                <td class="bar">
                  <i style={{ width: `${(100 * time) / capacity}%`, background: palette.colour(category) }} />
                </td>
                <td class="number">{duration(time)}</td>
                <td class="number">{percent(time / capacity)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
