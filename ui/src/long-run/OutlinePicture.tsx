// The phases of a long run, above each thread's share of time at work.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Theme } from "../colours";
import { bytesOf } from "../data/picture";
import type { Outline, Range } from "../data/types";
import { countOf, duration } from "../format";

const rowPixels = 32;
const ticks = [0, 0.2, 0.4, 0.6, 0.8];

function Row({ shares, colour, theme }: { shares: string; colour: string; theme: Theme }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const values = new Float32Array(bytesOf(shares).buffer);
    const element = Object.assign(canvas.current as HTMLCanvasElement, { width: values.length, height: rowPixels });
    const context = element.getContext("2d") as CanvasRenderingContext2D;
    context.fillStyle = colour;
    values.forEach((share, x) => context.fillRect(x, rowPixels, 1, share > 0 ? -Math.max(1, share * rowPixels) : 0));
  }, [shares]);
  return <canvas ref={canvas} style={{ background: theme.lane }} />;
}

export function OutlinePicture(props: {
  outline: Outline;
  theme: Theme;
  chosen: Range | null;
  onChoose(range: Range): void;
}): JSX.Element {
  const { outline, onChoose } = props;
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const place = ({ begin, end }: Range): JSX.CSSProperties => ({
    left: `${(100 * begin) / outline.wall_ns}%`,
    width: `${(100 * (end - begin)) / outline.wall_ns}%`,
  });
  const timeAt = (event: PointerEvent): number => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    return outline.wall_ns * Math.min(1, Math.max(0, (event.clientX - left) / width));
  };
  const between = (a: number, b: number): Range => ({ begin: Math.min(a, b), end: Math.max(a, b) });
  const onPointerDown = (event: PointerEvent): void => {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    setDrag([timeAt(event), timeAt(event)]);
  };
  const onPointerUp = (event: PointerEvent): void => {
    setDrag(null);
    if (!drag) return;
    const range = between(drag[0], timeAt(event));
    const clicked = range.end - range.begin < outline.wall_ns / 500;
    onChoose((clicked && outline.stages.find(({ end }) => end >= range.begin)) || range);
  };
  const marked = drag ? between(...drag) : props.chosen;
  return (
    <div class="outline">
      <div class="strip axis">
        {ticks.map((share) => (
          <span style={{ left: `${100 * share}%` }}>{duration(share * outline.wall_ns)}</span>
        ))}
      </div>
      <span class="caption">phases</span>
      <div class="strip" data-field="stages">
        {outline.stages.map((stage) => {
          const title = `${countOf(stage.phases, "phase")}, from ${duration(stage.begin)} to ${duration(stage.end)}`;
          return <button style={place(stage)} title={title} aria-label={title} onClick={() => onChoose(stage)} />;
        })}
      </div>
      <div class="names">
        {outline.rows.map(({ name }) => (
          <span title={name}>{name}</span>
        ))}
      </div>
      <div
        class="rows"
        role="img"
        aria-label="Each thread's time at work"
        onPointerDown={onPointerDown}
        onPointerMove={(event) => drag && setDrag([drag[0], timeAt(event)])}
        onPointerUp={onPointerUp}
      >
        {outline.rows.map((row) => (
          <Row shares={row.at_work} colour={outline.colour} theme={props.theme} />
        ))}
        {marked && <i style={place(marked)} />}
      </div>
      <p class="key">
        <i class="swatch" style={{ background: outline.colour }} />
        share of time in tasks and parallel regions
      </p>
    </div>
  );
}
