import { amount, duration, moment } from "../format";
import { drawBands, drawLanes } from "./draw-lanes";
import { drawOverlays } from "./draw-overlays";
import { axisHeight, gutter, trackHeight } from "./layout";
import { characterWidth, fitted, type Painter } from "./painter";
import { xOf, type Scene } from "./scene";

function drawAxis(painter: Painter, scene: Scene): void {
  const { view, layout, theme } = scene;
  const rough = ((view.end - view.begin) * 110) / layout.plotWidth;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, decade * ([1, 2, 5].find((multiple) => multiple * decade >= rough) ?? 10));
  for (let tick = Math.ceil(view.begin / step); tick * step <= view.end; tick++) {
    const x = Math.round(xOf(scene, tick * step));
    const label = tick === 0 ? "0" : moment(tick * step, step, view.end);
    painter.rectangle(x, 6, 1, layout.lanesTop - 8, theme.rule);
    if (x + 4 + label.length * characterWidth < layout.width) painter.text(label, x + 4, 15, theme.faint);
  }
}

function drawTrack(painter: Painter, scene: Scene, index: number): void {
  const { layout, overview, palette, picture, theme, view } = scene;
  const box = { y: axisHeight + index * trackHeight + 2, height: trackHeight - 5 };
  const track = overview.tracks[index];
  painter.text(fitted(track.name, gutter - 16), gutter - 8, box.y + 10, theme.text, "end");
  painter.rectangle(gutter, box.y + box.height, layout.plotWidth, 1, theme.rule);
  const series = picture?.tracks[index];
  if (!picture || !series) return;
  const pixel = (picture.range.end - picture.range.begin) / series[0].length;
  let [low, high] = [0, 0];
  series[0].forEach((_, x) => {
    const begin = picture.range.begin + x * pixel;
    if (begin > view.end || begin + pixel < view.begin) return;
    const sum = series.reduce((total, values) => total + values[x], 0);
    [low, high] = [Math.min(low, sum), Math.max(high, sum)];
  });
  painter.text(`${amount(low)} to ${amount(high)}`, gutter - 8, box.y + 23, theme.faint, "end");
  const bands = track.series.map(({ category, colour }, i) => ({
    colour: colour ?? (category === null ? theme.accent : picture.mode > 0 ? theme.muted : palette.colour(category)),
    alpha: category === null && colour === null ? 0.55 : 1,
    values: low < 0 ? series[i].map((value) => value - low) : series[i],
  }));
  painter.clipped(gutter, box.y, layout.plotWidth, box.height, () =>
    drawBands(painter, scene, bands, picture.range, box, high - low || 1),
  );
}

function drawSelection(painter: Painter, scene: Scene): void {
  const { selection, layout, theme } = scene;
  if (!selection) return;
  const [left, right] = [xOf(scene, selection.begin), xOf(scene, selection.end)];
  painter.rectangle(left, 0, right - left, layout.height, theme.accent, 0.14);
  for (const x of [left, right]) painter.rectangle(x - 0.5, 0, 1, layout.height, theme.accent);
  const middle = (Math.max(left, gutter) + Math.min(right, layout.width)) / 2;
  painter.rectangle(middle - 32, 2, 64, 17, theme.accent);
  painter.text(duration(selection.end - selection.begin), middle, 14.5, theme.background, "middle");
}

export function drawTimeline(painter: Painter, scene: Scene): void {
  const { layout, theme } = scene;
  const lanesHeight = layout.height - layout.lanesTop;
  painter.rectangle(0, 0, layout.width, layout.height, theme.background);
  drawAxis(painter, scene);
  for (let track = 0; track < layout.trackCount; track++) drawTrack(painter, scene, track);
  painter.clipped(0, layout.lanesTop, layout.width, lanesHeight, () => drawLanes(painter, scene));
  painter.clipped(gutter, layout.lanesTop, layout.plotWidth, lanesHeight, () => drawOverlays(painter, scene));
  painter.clipped(gutter, 0, layout.plotWidth, layout.height, () => drawSelection(painter, scene));
  if (scene.overview.lanes.length === 0)
    painter.text("No thread recorded anything.", layout.width / 2, layout.height / 2, theme.faint, "middle");
}
