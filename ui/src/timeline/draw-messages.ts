// Arrows between lanes: a message from its send to its receive, and a lock from its holder to the thread that waited.
import type { Arrow, Messages } from "../data/picture";
import { gutter } from "./layout";
import type { Painter } from "./painter";
import { laneBox, type Scene } from "./scene";

const maxWithHeads = 300;
const maxHandOvers = 150;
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

function inView({ showMessages, view }: Scene, all?: Messages): Arrow[] {
  return all && showMessages ? all.arrows.filter(({ begin, end }) => end >= view.begin && begin <= view.end) : [];
}

export function visibleMessages(scene: Scene): Arrow[] {
  return inView(scene, scene.picture?.messages);
}

/** Null where they are so many that they would hide the lanes. */
export function visibleHandOvers(scene: Scene): Arrow[] | null {
  const arrows = inView(scene, scene.picture?.handOvers);
  return arrows.length > maxHandOvers ? null : arrows;
}

function drawArrows(painter: Painter, scene: Scene, arrows: Arrow[], colour: string, width: number): void {
  const few = arrows.length <= maxWithHeads;
  for (const arrow of arrows) {
    const [x0, y0, x1, y1] = segmentOf(scene, arrow);
    painter.line([x0, y0, x1, y1], colour, few ? width : 0.35);
    if (!few) continue;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const barb = (turn: number): number[] => [x1 - 7 * Math.cos(angle + turn), y1 - 7 * Math.sin(angle + turn)];
    painter.polygon([x1, y1, ...barb(0.4), ...barb(-0.4)], colour);
  }
}

export function drawMessages(painter: Painter, scene: Scene): void {
  drawArrows(painter, scene, visibleMessages(scene), scene.theme.message, 1);
  drawArrows(painter, scene, visibleHandOvers(scene) ?? [], scene.theme.handOver, 1.5);
}

/** Null where arrows are too many to tell apart. */
export function arrowAt(scene: Scene, arrows: Arrow[], x: number, y: number): Arrow | null {
  if (x < gutter || y < scene.layout.lanesTop || arrows.length > maxWithHeads) return null;
  const touches = (arrow: Arrow): boolean => {
    const [x0, y0, x1, y1] = segmentOf(scene, arrow);
    const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
    const part = Math.min(1, Math.max(0, along));
    return Math.hypot(x0 + part * (x1 - x0) - x, y0 + part * (y1 - y0) - y) <= reachPixels;
  };
  return arrows.find(touches) ?? null;
}
