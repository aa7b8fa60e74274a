import type { JSX } from "preact";
import type { Entry } from "./legend-entries";

export function Legend(props: {
  rows: Entry[][];
  /** Each stands before or after the first row. */
  label: string;
  meaning: string;
  only: number;
  onOnly(category: number): void;
}): JSX.Element {
  const { only, onOnly } = props;
  const item = ({ name, title, colour, shape, category }: Entry): JSX.Element => {
    const content = [<i class={`swatch ${shape}`} style={{ "--colour": colour }} />, <span>{name}</span>];
    if (category === undefined) return <span title={title}>{content}</span>;
    return (
      <button title={title} aria-pressed={only === category} onClick={() => onOnly(only === category ? -1 : category)}>
        {content}
      </button>
    );
  };
  return (
    <div class="legend">
      <div>
        {props.label && <b>{props.label}</b>}
        {only >= 0 && (
          <button class="link" onClick={() => onOnly(-1)}>
            Show all
          </button>
        )}
        {props.rows[0].map(item)}
        {props.meaning && <span class="faint">{props.meaning}</span>}
      </div>
      <div>{props.rows[1].map(item)}</div>
    </div>
  );
}
