import type { JSX } from "preact";
import { duration } from "../format";
import type { Session } from "../session";
import { Answered } from "./answer";
import type { Lines, Place } from "./types";

function Listing({ listing }: { listing: Lines }): JSX.Element {
  if (listing.unavailable) return <p>The source is unavailable, because {listing.unavailable}.</p>;
  const longest = Math.max(1, ...listing.lines.map((line) => line.time_ns));
  return (
    <table class="listing">
      <caption>
        {listing.path}.{" "}
        {listing.untimed
          ? `The time of each line is unavailable, because ${listing.untimed}.`
          : "Each line has its sampled time over all threads, with what is inlined there."}
      </caption>
      {listing.lines.map(({ number, text, time_ns }) => (
        <tr aria-current={number === listing.line}>
          <td class="time" style={{ backgroundSize: `${(100 * time_ns) / longest}% 100%` }}>
            {time_ns > 0 && duration(time_ns)}
          </td>
          <th>{number}</th>
          <td>
            <code>{text}</code>
          </td>
        </tr>
      ))}
    </table>
  );
}

function Places({ session, places }: { session: Session; places: Place[] }): JSX.Element {
  if (places.length === 0) return <p>The trace names no source lines. Build the program with -g.</p>;
  const chosen = Math.max(
    0,
    places.findIndex(({ source }) => source === session.state.source),
  );
  return (
    <div class="source">
      <ul aria-label="Places">
        {places.map(({ kind, name, source, time_ns }, i) => (
          <li>
            <button aria-pressed={i === chosen} title={`${name}\n${source}`} onClick={() => session.update({ source })}>
              <i>{kind}</i> <span>{name}</span> <b>{kind !== "finding" && duration(time_ns)}</b>
            </button>
          </li>
        ))}
      </ul>
      <div key={chosen}>
        <Answered<Lines> session={session} question="lines" parameters={{ place: chosen }}>
          {(listing) => <Listing listing={listing} />}
        </Answered>
      </div>
    </div>
  );
}

export function SourceLines({ session }: { session: Session }): JSX.Element {
  return (
    <Answered<{ places: Place[] }> session={session} question="places">
      {({ places }) => <Places session={session} places={places} />}
    </Answered>
  );
}
