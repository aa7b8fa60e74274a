// What is drawn over the lanes: a finding's evidence, the critical path, and the selected task with its arrows.
import type { Place, Range } from "../data/types";
import { drawMessages } from "./draw-messages";
import type { Painter } from "./painter";
import { laneBox, xOf, type Scene } from "./scene";

function middleOf(scene: Scene, lane: number): number {
  const { y, height } = laneBox(scene, lane);
  return y + height / 2;
}

/** With a halo, so that it shows on any colour. */
function haloLine(painter: Painter, scene: Scene, points: number[], colour: string, width: number): void {
  painter.line(points, scene.theme.background, width + 1.5);
  painter.line(points, colour, width);
}

function outline(painter: Painter, scene: Scene, place: Place, colour: string, width: number): void {
  if (place.lane === null) return;
  const { y, height } = laneBox(scene, place.lane);
  const left = xOf(scene, place.begin);
  const right = Math.max(xOf(scene, place.end), left + 2);
  painter.line([left, y, right, y, right, y + height, left, y + height, left, y], colour, width);
}

function arrow(painter: Painter, scene: Scene, from: Place, to: Place): void {
  if (from.lane === null || to.lane === null) return;
  const [x0, y0] = [xOf(scene, Math.min(from.end, to.begin)) - 3, middleOf(scene, from.lane)];
  const [x1, y1] = [xOf(scene, to.begin) + 3, middleOf(scene, to.lane)];
  haloLine(painter, scene, [x0, y0, x1, y1], scene.theme.text, 1.25);
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const barb = (turn: number): number[] => [x1 - 8 * Math.cos(angle + turn), y1 - 8 * Math.sin(angle + turn)];
  painter.polygon([x1, y1, ...barb(0.42), ...barb(-0.42)], scene.theme.text);
}

/** So that the shade is as light where several threads' intervals overlap. */
function united(intervals: Range[]): Range[] {
  const result: Range[] = [];
  for (const { begin, end } of [...intervals].sort((a, b) => a.begin - b.begin)) {
    const last = result.at(-1);
    if (last && begin < last.end) last.end = Math.max(last.end, end);
    else result.push({ begin, end });
  }
  return result;
}

export function drawOverlays(painter: Painter, scene: Scene): void {
  const { evidence, layout, picture, task, theme } = scene;
  for (const interval of united(evidence?.intervals ?? [])) {
    const left = xOf(scene, interval.begin);
    const width = Math.max(2, xOf(scene, interval.end) - left - 1);
    painter.rectangle(
      left,
      layout.lanesTop,
      width,
      Math.min(layout.height, layout.contentHeight) - layout.lanesTop,
      theme.evidence,
      0.1,
    );
    painter.rectangle(left, layout.lanesTop, width, 3, theme.evidence);
  }
  for (const place of evidence?.tasks ?? []) outline(painter, scene, place, theme.evidence, 2.5);
  drawMessages(painter, scene);
  if (scene.path !== null && picture) {
    const points = picture.steps.flatMap(({ begin, end, lane }) => {
      const { y, height } = laneBox(scene, lane);
      return [xOf(scene, begin), y + height - 2.5, xOf(scene, end), y + height - 2.5];
    });
    // Thick under its steps, and thin where it only passes from one to the next.
    haloLine(painter, scene, points, theme.path, 0.75);
    for (let i = 0; i < points.length; i += 4) haloLine(painter, scene, points.slice(i, i + 4), theme.path, 3);
  }
  if (!task) return;
  if (task.parent) outline(painter, scene, task.parent, theme.accent, 2);
  outline(painter, scene, task, theme.text, 2);
  for (const predecessor of task.predecessors) arrow(painter, scene, predecessor, task);
  for (const successor of task.successors) arrow(painter, scene, task, successor);
}
