import { inkOn } from "../colours";
import { categoryOf, fullShare, type LaneContent, type Span } from "../data/picture";
import type { Lane, Range } from "../data/types";
import { shortName } from "../format";
import { gutter } from "./layout";
import { fitted, type Painter } from "./painter";
import { followsMode, laneBox, xOf, type Scene } from "./scene";

interface Box {
  y: number;
  height: number;
}

export interface Band {
  colour: string;
  alpha: number;
  values: ArrayLike<number>;
}

/** Stacks bands of equally many values over `range`, from the bottom of the box up. */
export function drawBands(painter: Painter, scene: Scene, bands: Band[], range: Range, box: Box, full: number): void {
  if (bands.length === 0) return;
  const count = bands[0].values.length;
  const step = (range.end - range.begin) / count;
  const first = Math.max(0, Math.floor((scene.view.begin - range.begin) / step));
  const last = Math.min(count, Math.ceil((scene.view.end - range.begin) / step));
  const level = new Float32Array(count);
  const outline = (): number[][] => {
    const points: number[][] = [];
    for (let i = first; i < last; i++) {
      const y = box.y + box.height - Math.round(Math.min(1, level[i] / full) * box.height * 8) / 8;
      const right = xOf(scene, range.begin + (i + 1) * step);
      if (points.at(-1)?.[1] === y) points[points.length - 1][0] = right;
      else points.push([xOf(scene, range.begin + i * step), y], [right, y]);
    }
    return points;
  };
  let below = outline();
  for (const { colour, alpha, values } of bands) {
    for (let i = first; i < last; i++) level[i] += values[i];
    const above = outline();
    const points: number[] = [];
    for (const [x, y] of above) points.push(x, y);
    for (let i = below.length - 1; i >= 0; i--) points.push(below[i][0], below[i][1]);
    painter.polygon(points, colour, alpha);
    below = above;
  }
}

class LanePainter {
  private mode: number;
  private greyKernels: boolean;

  constructor(
    private painter: Painter,
    private scene: Scene,
    private lane: Lane,
    private box: Box,
  ) {
    const mode = scene.picture?.mode ?? 0;
    this.mode = followsMode(lane) ? mode : 0;
    this.greyKernels = this.mode !== mode;
  }

  draw({ spans, layers, stalls }: LaneContent, range: Range): void {
    this.drawShares(new Map(layers.map(({ category, shares }) => [category, shares])), range, fullShare);
    if (this.lane.kind === "submission") return this.drawTicks(spans);
    // What is thinner than a pixel goes into that pixel's shares, so that fine-grained idleness stays visible.
    const thin = new Map<number, Float32Array>();
    const { plotWidth } = this.scene.layout;
    const sparse = spans.length < plotWidth / 2;
    let stacked = 0;
    spans.forEach((span, i) => {
      const [left, right] = [xOf(this.scene, span.begin), xOf(this.scene, span.end)];
      stacked = span.weight < 1 && spans[i - 1]?.begin === span.begin ? stacked + spans[i - 1].weight : 0;
      if (right - left >= 1.5 || (sparse && this.isIdle(categoryOf(span, this.mode))))
        return this.drawSpan(span, left, right, stacked);
      const category = categoryOf(span, this.mode);
      const shares = thin.get(category) ?? new Float32Array(plotWidth);
      thin.set(category, shares);
      for (let x = Math.max(Math.floor(left), gutter); x < Math.min(right, gutter + plotWidth); x++) {
        shares[x - gutter] += (Math.min(right, x + 1) - Math.max(left, x)) * span.weight;
      }
    });
    this.drawShares(thin, this.scene.view, 1);
    stalls.forEach((stall, kind) => this.drawStalls(stall, kind, range));
  }

  /** A strip along the top of the work for the first kind, and along its bottom for the second. */
  private drawStalls({ spans, layers }: LaneContent, kind: number, range: Range): void {
    const { painter, scene } = this;
    const { colour } = scene.overview.stalls[kind];
    const height = Math.max(3, Math.round(this.box.height / 5));
    const y = kind === 0 ? this.box.y : this.box.y + this.box.height - height;
    const alpha = scene.only >= 0 ? 0.12 : 1;
    const bands = layers.map(({ shares }) => ({ colour, alpha, values: shares }));
    drawBands(painter, scene, bands, range, { y, height }, fullShare);
    for (const span of spans) {
      const left = xOf(scene, span.begin);
      const width = xOf(scene, span.end) - left;
      // A rim keeps it apart from a task of a like colour.
      painter.rectangle(left, kind === 0 ? y : y - 1, width, height + 1, scene.theme.background, alpha * span.weight);
      painter.rectangle(left, y, width, height, colour, alpha * span.weight);
    }
  }

  private isGrey(category: number): boolean {
    return this.greyKernels && !this.scene.palette.isCause(category);
  }

  private colour(category: number): string {
    return this.isGrey(category) ? this.scene.theme.muted : this.scene.palette.colour(category, this.mode);
  }

  private isIdle(category: number): boolean {
    return this.lane.kind !== "transfer" && this.scene.palette.isIdle(category);
  }

  private alpha(category: number): number {
    const { only } = this.scene;
    if (only >= 0) return only === category && !this.isGrey(category) ? 1 : 0.12;
    return this.isIdle(category) ? 0.7 : 1;
  }

  private drawShares(shares: Map<number, ArrayLike<number>>, range: Range, full: number): void {
    const bands = [...shares]
      .sort(([a], [b]) => Number(this.isIdle(a)) - Number(this.isIdle(b)) || a - b)
      .map(([category, values]) => ({
        colour: this.colour(category),
        alpha: this.alpha(category),
        values,
      }));
    drawBands(this.painter, this.scene, bands, range, this.box, full);
  }

  private drawTicks(spans: Span[]): void {
    let drawnAt = -Infinity;
    for (const span of spans) {
      const x = xOf(this.scene, span.begin);
      if (x - drawnAt < 0.5) continue;
      const category = categoryOf(span, 0);
      this.painter.rectangle(
        (drawnAt = x),
        this.box.y,
        1.5,
        this.box.height,
        this.colour(category),
        this.alpha(category),
      );
    }
  }

  private drawSpan(span: Span, left: number, right: number, stacked: number): void {
    const { painter, scene, box } = this;
    const category = categoryOf(span, this.mode);
    const colour = this.colour(category);
    if (this.isIdle(category)) {
      const height = Math.max(5, box.height * 0.36);
      return painter.rectangle(
        left,
        box.y + (box.height - height) / 2 + stacked * height,
        right - left,
        height * span.weight,
        colour,
        this.alpha(category),
      );
    }
    painter.rectangle(
      left,
      box.y,
      right - left - (right - left > 4 ? 0.75 : 0),
      box.height,
      colour,
      this.alpha(category),
    );
    const from = Math.max(left, gutter) + 4;
    const room = Math.min(right, scene.layout.width) - from - 2;
    if (room < 24 || this.alpha(category) < 0.5) return;
    const unnamed = this.lane.kind === "device" ? "busy" : scene.palette.name(categoryOf(span, 0));
    const name = scene.overview.labels[this.lane.process][span.label] ?? unnamed;
    painter.text(fitted(shortName(name), room), from, box.y + box.height / 2 + 4, inkOn(colour));
  }
}

export function drawLanes(painter: Painter, scene: Scene): void {
  const { layout, overview, picture, theme } = scene;
  const [first, last] = layout.visibleLanes(scene.scroll);
  for (let i = first; i < last; i++) {
    const box = laneBox(scene, i);
    const { heading } = layout.rows[i];
    if (heading) painter.text(heading.toUpperCase(), 8, box.y - 5, theme.faint);
    if (overview.lanes[i].process === scene.marked)
      painter.rectangle(0, box.y, gutter - 3, box.height, theme.accent, 0.2);
    const minor = overview.lanes[i].kind !== "worker";
    painter.text(
      fitted(overview.lanes[i].name, gutter - 16),
      gutter - 8,
      box.y + box.height / 2 + 4,
      minor ? theme.faint : theme.text,
      "end",
    );
    painter.rectangle(gutter, box.y, layout.plotWidth, box.height, theme.lane);
  }
  painter.clipped(gutter, layout.lanesTop, layout.plotWidth, layout.height - layout.lanesTop, () => {
    for (let i = first; picture && i < last; i++) {
      const content = picture.lanes[i - picture.firstLane];
      if (content) new LanePainter(painter, scene, overview.lanes[i], laneBox(scene, i)).draw(content, picture.range);
    }
  });
}
