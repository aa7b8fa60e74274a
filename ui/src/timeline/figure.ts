// The current view as a file: on white, with a legend, and without the empty space below the lanes.
import { lightTheme } from "../colours";
import { categoryOf } from "../data/picture";
import { drawTimeline } from "./draw";
import { gutter } from "./layout";
import { canvasPainter, characterWidth, svgPainter, type Painter } from "./painter";
import type { Scene } from "./scene";

const pngScale = 3;

/** The categories that the picture's threads show, tasks first. */
export function categoriesIn({ picture, overview, palette }: Scene): number[] {
  const seen = new Set<number>();
  picture?.lanes.forEach(({ spans, layers }, i) => {
    const { kind } = overview.lanes[picture.firstLane + i];
    if (kind !== "worker" && kind !== "thread") return;
    for (const span of spans) seen.add(categoryOf(span, picture.mode));
    for (const layer of layers) seen.add(layer.category);
  });
  return [...seen].sort((a, b) => Number(palette.isCause(a)) - Number(palette.isCause(b)) || a - b);
}

function figureOf(scene: Scene): { height: number; draw(painter: Painter): void } {
  const { layout, palette } = scene;
  const mode = scene.picture?.mode ?? 0;
  const bottom = Math.min(layout.height, layout.contentHeight);
  let [x, y] = [gutter, bottom + 20];
  const entries = categoriesIn(scene).map((category) => {
    const name = palette.name(category, mode);
    const width = 30 + characterWidth * name.length;
    if (x + width > layout.width) [x, y] = [gutter, y + 17];
    x += width;
    return { category, name, x: x - width, y };
  });
  return {
    height: y + 10,
    draw(painter) {
      painter.rectangle(0, 0, layout.width, y + 10, lightTheme.background);
      drawTimeline(painter, { ...scene, theme: lightTheme });
      for (const entry of entries) {
        const height = palette.isIdle(entry.category) ? 5 : 10;
        painter.rectangle(entry.x, entry.y - 4 - height / 2, 10, height, palette.colour(entry.category, mode));
        painter.text(entry.name, entry.x + 14, entry.y, lightTheme.text);
      }
    },
  };
}

function download(blob: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function saveFigure(scene: Scene, format: "svg" | "png"): void {
  const { height, draw } = figureOf(scene);
  if (format === "svg") {
    const painter = svgPainter(scene.layout.width, height);
    draw(painter);
    return download(new Blob([painter.source()], { type: "image/svg+xml" }), "timeline.svg");
  }
  const canvas = document.createElement("canvas");
  draw(canvasPainter(canvas, scene.layout.width, height, pngScale));
  canvas.toBlob((blob) => blob && download(blob, "timeline.png"));
}
