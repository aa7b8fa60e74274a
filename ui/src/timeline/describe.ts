// The words for whatever is under the pointer. Names are whole here, wherever else they are cut.
import { categoryOf, timeByCategory, type Arrow } from "../data/picture";
import { amount, bytes, duration, percent } from "../format";
import { arrowAt, visibleHandOvers, visibleMessages } from "./draw-messages";
import { axisHeight, gutter, trackHeight } from "./layout";
import { followsMode, type Scene } from "./scene";

export function laneAt({ layout, scroll }: Scene, y: number): number | null {
  const offset = y - layout.lanesTop + scroll;
  const lane = layout.laneFrom(offset);
  return y >= layout.lanesTop && layout.rows[lane]?.y <= offset ? lane : null;
}

/** The largest series of a track under the pointer. */
function describeTrack({ layout, overview, picture, view }: Scene, x: number, y: number): string[] {
  const index = Math.floor((y - axisHeight) / trackHeight);
  const series = index < layout.trackCount ? picture?.tracks[index] : undefined;
  if (!picture || !series) return [];
  if (x < gutter) return [overview.tracks[index].name];
  const { begin, end } = picture.range;
  const pixel = Math.floor(((layout.time(view, x) - begin) / (end - begin)) * series[0].length);
  const track = overview.tracks[index];
  const values = track.series
    .map(({ name }, i) => ({ name, value: series[i][pixel] }))
    .filter(({ value }) => value !== undefined && (value !== 0 || !track.stacked))
    .sort((a, b) => b.value - a.value);
  return [track.name, ...values.slice(0, 8).map(({ name, value }) => `${name}: ${amount(value)}`)];
}

function describeMessage({ overview }: Scene, arrow: Arrow): string[] {
  const [from, to] = [arrow.fromLane, arrow.toLane].map((lane) => {
    const { name, process } = overview.lanes[lane];
    return overview.summary.communication ? `rank ${overview.summary.processes[process].rank}` : name;
  });
  const size = arrow.bytes > 0 ? [bytes(arrow.bytes)] : [];
  const tag = overview.summary.communication ? [`tag ${arrow.tag}`] : [];
  return [`${from} → ${to}`, [...size, ...tag, duration(arrow.end - arrow.begin)].join(" · ")];
}

function describeHandOver({ overview: { lanes, labels } }: Scene, arrow: Arrow): string[] {
  const [holder, waiter] = [lanes[arrow.fromLane], lanes[arrow.toLane]];
  return [labels[waiter.process][arrow.tag], `held by ${holder.name}, while ${waiter.name} waited`];
}

function describeLane(scene: Scene, index: number, x: number): string[] {
  const { layout, overview, palette, picture, view } = scene;
  const lane = overview.lanes[index];
  const content = picture?.lanes[index - picture.firstLane];
  const { rank } = overview.summary.processes[lane.process];
  if (x < gutter) return [lane.name, rank === null ? lane.group : `rank ${rank} · ${lane.group}`];
  if (!picture || !content) return [];
  const mode = followsMode(lane) ? picture.mode : 0;
  const pixel = { begin: layout.time(view, x), end: layout.time(view, x + 1) };
  const share = (time: number): string => percent(time / (pixel.end - pixel.begin));
  const stalls = content.stalls.flatMap((stall, kind) => {
    const { name, meaning } = overview.stalls[kind];
    return [...timeByCategory(picture, stall, pixel).values()].map((time) => `${share(time)} ${name}: ${meaning}`);
  });
  const span = content.spans.find(({ begin, end }) => begin <= pixel.begin && pixel.end <= end);
  if (span && span.label >= 0) {
    const category = categoryOf(span, mode);
    const facts = [
      span.task > 0 && `task ${span.task}`,
      duration(span.end - span.begin),
      (mode > 0 || palette.isIdle(category)) && palette.name(category, mode),
    ];
    return [overview.labels[lane.process][span.label], facts.filter(Boolean).join(" · "), ...stalls];
  }
  const times = [...timeByCategory(picture, content, pixel)].sort((a, b) => b[1] - a[1]).slice(0, 5);
  const lines = times.map(([category, time]) => {
    const what = palette.name(category, mode);
    if (lane.kind === "submission") return what;
    const explained = times.length === 1 && palette.isIdle(category) && lane.kind !== "transfer";
    return explained ? `${what} — ${overview.causes[category].meaning}` : `${share(time)} ${what}`;
  });
  return [...lines, ...stalls];
}

export function describe(scene: Scene, x: number, y: number): string[] {
  if (y < scene.layout.lanesTop) return describeTrack(scene, x, y);
  const handOver = arrowAt(scene, visibleHandOvers(scene) ?? [], x, y);
  if (handOver) return describeHandOver(scene, handOver);
  const message = arrowAt(scene, visibleMessages(scene), x, y);
  if (message) return describeMessage(scene, message);
  const lane = laneAt(scene, y);
  return lane === null ? [] : describeLane(scene, lane, x);
}
