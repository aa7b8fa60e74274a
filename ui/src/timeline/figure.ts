// The current view as a file: on white, with every lane, and with a legend.
import { lightTheme } from "../colours";
import type { Picture } from "../data/picture";
import type { Run } from "../data/source";
import { drawTimeline } from "./draw";
import { gutter, Layout } from "./layout";
import { legendOf, type Entry } from "./legend-entries";
import { canvasPainter, characterWidth, fitted, svgPainter, type Painter } from "./painter";
import type { Scene } from "./scene";

const pngScale = 3;
const tallestCanvas = 32_000;
const lanesPerQuery = 128;

async function pictureOfAllLanes(run: Run, { view, layout, picture, path, showMessages }: Scene): Promise<Picture> {
  const partFrom = (firstLane: number): Promise<Picture> =>
    run.picture({
      range: view,
      width: Math.min(layout.plotWidth, 4096),
      mode: picture?.mode ?? 0,
      firstLane,
      laneCount: lanesPerQuery,
      path,
      withMessages: showMessages,
    });
  const whole = await partFrom(0);
  for (let first = lanesPerQuery; first < layout.rows.length; first += lanesPerQuery) {
    const part = await partFrom(first);
    whole.lanes.push(...part.lanes);
    for (const kind of ["messages", "handOvers"] as const) {
      // One that touches an earlier lane came with that.
      whole[kind].arrows.push(...part[kind].arrows.filter((arrow) => Math.min(arrow.fromLane, arrow.toLane) >= first));
      whole[kind].oneIn = Math.max(whole[kind].oneIn, part[kind].oneIn);
    }
  }
  return whole;
}

/** In a box of 10 pixels whose top left corner is at x, y. */
function drawSwatch(painter: Painter, { shape, colour }: Entry, x: number, y: number): void {
  if (shape === "outline") return painter.line([x, y, x + 10, y, x + 10, y + 10, x, y + 10, x, y], colour, 1.5);
  if (shape === "arrow") painter.polygon([x + 11, y + 5, x + 5, y + 2, x + 5, y + 8], colour);
  if (shape === "shade" || shape === "top" || shape === "bottom") painter.rectangle(x, y, 10, 10, colour, 0.15);
  const strips = {
    bar: [0, 10],
    band: [2.5, 5],
    top: [0, 3],
    shade: [0, 2],
    bottom: [7, 3],
    line: [4, 2],
    arrow: [4.5, 1],
  };
  painter.rectangle(x, y + strips[shape][0], 10, strips[shape][1], colour);
}

function figureOf(scene: Scene): { height: number; draw(painter: Painter): void } {
  const { layout } = scene;
  let [x, y] = [gutter, layout.height + 16];
  const entries = legendOf(scene)
    .flat()
    .map((entry) => {
      const name = fitted(entry.name, layout.plotWidth - 30);
      const width = 30 + characterWidth * name.length;
      if (x + width > layout.width) [x, y] = [gutter, y + 17];
      x += width;
      return { entry, name, x: x - width, y };
    });
  return {
    height: y + 10,
    draw(painter) {
      painter.rectangle(0, 0, layout.width, y + 10, lightTheme.background);
      drawTimeline(painter, scene);
      for (const placed of entries) {
        drawSwatch(painter, placed.entry, placed.x, placed.y - 9);
        painter.text(placed.name, placed.x + 14, placed.y, lightTheme.text);
      }
    },
  };
}

function download(blob: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function saveFigure(run: Run, shown: Scene, format: "svg" | "png"): Promise<void> {
  const { width, contentHeight, trackCount } = shown.layout;
  const layout = new Layout(shown.overview, width, contentHeight + 4, trackCount);
  const picture = await pictureOfAllLanes(run, shown);
  const { height, draw } = figureOf({ ...shown, layout, picture, scroll: 0, theme: lightTheme });
  if (format === "svg") {
    const painter = svgPainter(width, height);
    draw(painter);
    return download(new Blob([painter.source()], { type: "image/svg+xml" }), "timeline.svg");
  }
  const canvas = document.createElement("canvas");
  draw(canvasPainter(canvas, width, height, Math.min(pngScale, tallestCanvas / height)));
  const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (!blob) throw new Error("This figure is too large for a PNG; save it as SVG.");
  download(blob, "timeline.png");
}
