// Messages, as arrows from where and when each was sent to where and when it was received.
import type { Arrow } from "../data/picture";
import { gutter } from "./layout";
import type { Painter } from "./painter";
import { laneBox, type Scene } from "./scene";

const maxWithHeads = 300;
const reachPixels = 3;

/** The part that is in view, as x, y, x, y; cut here because a canvas loses precision far outside itself. */
function segmentOf(scene: Scene, arrow: Arrow): number[] {
  const { layout, view } = scene;
  const [from, to] = [arrow.fromLane, arrow.toLane].map((lane) => {
    const { y, height } = laneBox(scene, lane);
    return y + height / 2;
  });
  const margin = (view.end - view.begin) / 10;
  const point = (time: number, otherwise: number): number[] => {
    const near = Math.min(Math.max(time, view.begin - margin), view.end + margin);
    const part = arrow.end > arrow.begin ? (near - arrow.begin) / (arrow.end - arrow.begin) : otherwise;
    return [layout.x(view, near), from + part * (to - from)];
  };
  return [...point(arrow.begin, 0), ...point(arrow.end, 1)];
}

function visibleArrows({ picture, showMessages, view }: Scene): Arrow[] {
  if (!picture || !showMessages) return [];
  return picture.messages.arrows.filter(({ begin, end }) => end >= view.begin && begin <= view.end);
}

export function drawMessages(painter: Painter, scene: Scene): void {
  const { theme } = scene;
  const arrows = visibleArrows(scene);
  const few = arrows.length <= maxWithHeads;
  for (const arrow of arrows) {
    const [x0, y0, x1, y1] = segmentOf(scene, arrow);
    painter.line([x0, y0, x1, y1], theme.message, few ? 1 : 0.35);
    if (!few) continue;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const barb = (turn: number): number[] => [x1 - 7 * Math.cos(angle + turn), y1 - 7 * Math.sin(angle + turn)];
    painter.polygon([x1, y1, ...barb(0.4), ...barb(-0.4)], theme.message);
  }
}

/** Null where arrows are too many to tell apart. */
export function arrowAt(scene: Scene, x: number, y: number): Arrow | null {
  const arrows = visibleArrows(scene);
  if (x < gutter || y < scene.layout.lanesTop || arrows.length > maxWithHeads) return null;
  const touches = (arrow: Arrow): boolean => {
    const [x0, y0, x1, y1] = segmentOf(scene, arrow);
    const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
    const part = Math.min(1, Math.max(0, along));
    return Math.hypot(x0 + part * (x1 - x0) - x, y0 + part * (y1 - y0) - y) <= reachPixels;
  };
  return arrows.find(touches) ?? null;
}
