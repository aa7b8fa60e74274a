import type { JSX } from "preact";
import type { Efficiencies } from "../data/types";
import { percent } from "../format";

// Each is the product of those below it.
const tree: [keyof Efficiencies, number, string, string][] = [
  ["parallel", 0, "Parallel efficiency", "the share of the workers' time that is the program's own work"],
  ["load_balance", 1, "Load balance", "the mean worker's work, against the busiest one's"],
  ["communication", 1, "Communication", "the busiest worker's work, against the run's time"],
  ["serialisation", 2, "Serialisation", "what is left after waiting for one another, even on an instant network"],
  ["transfer", 2, "Transfer", "what is left after the network's own time"],
];

/** POP's threshold. */
const acceptable = 0.8;

export function Efficiency({ efficiency }: { efficiency: Efficiencies }): JSX.Element {
  return (
    <table class="data efficiencies">
      <caption>POP's efficiencies: each is the product of those indented below it. Under 80% is worth a look.</caption>
      <tbody>
        {tree.map(([name, depth, title, meaning]) => {
          const value = efficiency[name];
          return (
            <tr class={value !== null && value < acceptable ? "low" : ""}>
              <th style={{ paddingLeft: 22 * depth }}>{title}</th>
              <td class="number">{value === null ? "–" : percent(value)}</td>
              <td>
                <i style={{ backgroundSize: `${100 * (value ?? 0)}% 100%` }} />
              </td>
              <td class="faint">{value === null ? "unavailable, because the run could not be replayed" : meaning}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
