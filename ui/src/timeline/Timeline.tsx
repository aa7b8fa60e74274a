import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { darkTheme, lightTheme, Palette } from "../colours";
import { categoryOf, timeByCategory } from "../data/picture";
import { amount, bytes, count, duration, percent, shortName } from "../format";
import type { Session } from "../session";
import { drawTimeline } from "./draw";
import { arrowAt } from "./draw-messages";
import { categoriesIn } from "./figure";
import { axisHeight, gutter, Layout, trackHeight } from "./layout";
import { canvasPainter } from "./painter";
import type { Scene } from "./scene";
import { usePicture } from "./use-picture";

/** Lanes are fetched in blocks of this many, so that scrolling seldom needs a query. */
const laneBlock = 16;

/** What the rest of the page may ask of the timelines. */
export interface TimelineHandle {
  scenes: Scene[];
  /** Where the pointer last was across the plot, from 0 to 1. */
  anchor: number;
}

function laneAt({ layout, scroll }: Scene, y: number): number | null {
  const offset = y - layout.lanesTop + scroll;
  const lane = layout.laneFrom(offset);
  return y >= layout.lanesTop && layout.rows[lane]?.y <= offset ? lane : null;
}

/** The largest series of a track under the pointer. */
function describeTrack({ layout, overview, picture, view }: Scene, x: number, y: number): string[] {
  const index = Math.floor((y - axisHeight) / trackHeight);
  const series = index < layout.trackCount ? picture?.tracks[index] : undefined;
  if (!picture || !series || x < gutter) return [];
  const { begin, end } = picture.range;
  const pixel = Math.floor(((layout.time(view, x) - begin) / (end - begin)) * series[0].length);
  const track = overview.tracks[index];
  const values = track.series
    .map(({ name }, i) => ({ name, value: series[i][pixel] }))
    .filter(({ value }) => value !== undefined && (value !== 0 || !track.stacked))
    .sort((a, b) => b.value - a.value);
  return [track.name, ...values.slice(0, 8).map(({ name, value }) => `${name}: ${amount(value)}`)];
}

function describe(scene: Scene, x: number, y: number): string[] {
  const { layout, overview, palette, picture, view } = scene;
  if (y < layout.lanesTop) return describeTrack(scene, x, y);
  const arrow = arrowAt(scene, x, y);
  if (arrow) {
    const [from, to] = [arrow.fromLane, arrow.toLane].map((lane) => {
      const { name, process } = overview.lanes[lane];
      return overview.summary.communication ? `rank ${overview.summary.processes[process].rank}` : name;
    });
    const size = arrow.bytes > 0 ? [bytes(arrow.bytes)] : [];
    const tag = overview.summary.communication ? [`tag ${arrow.tag}`] : [];
    return [`${from} → ${to}`, [...size, ...tag, duration(arrow.end - arrow.begin)].join(" · ")];
  }
  const lane = laneAt(scene, y);
  const content = lane === null ? undefined : picture?.lanes[lane - picture.firstLane];
  if (lane === null || !picture || !content) return [];
  const { kind, name, process } = overview.lanes[lane];
  if (x < gutter) return [name];
  const pixel = { begin: layout.time(view, x), end: layout.time(view, x + 1) };
  const span = content.spans.find(({ begin, end }) => begin <= pixel.begin && pixel.end <= end);
  if (span?.ref) {
    const label =
      span.ref < 0
        ? overview.labels[process][-1 - span.ref]
        : `${palette.name(categoryOf(span, 0))} · task ${span.ref}`;
    return [label, duration(span.end - span.begin)];
  }
  const times = [...timeByCategory(picture, content, pixel)].sort((a, b) => b[1] - a[1]).slice(0, 5);
  return times.map(([category, time]) => {
    const what = palette.name(category, kind === "worker" || kind === "thread" ? picture.mode : 0);
    if (kind === "submission") return what;
    return times.length === 1 && palette.isIdle(category) && kind === "worker"
      ? `${what} — ${overview.causes[category].meaning}`
      : `${percent(time / (pixel.end - pixel.begin))} ${what}`;
  });
}

export function Timeline({
  session,
  index,
  handle,
}: {
  session: Session;
  index: number;
  handle: TimelineHandle;
}): JSX.Element {
  const { state, view, update } = session;
  const run = session.source.runs[index];
  const { overview } = run;
  const active = index === state.run;
  const paired = session.source.runs.length > 1;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ x: number; time: number; pans: boolean; moved: boolean } | null>(null);
  const [[width, height], setSize] = useState([0, 0]);
  const [scroll, setScroll] = useState(0);
  const [tip, setTip] = useState<{ x: number; y: number; lines: string[] } | null>(null);

  const trackCount = Math.min(overview.tracks.length, paired ? 1 : Math.max(4, Math.floor(height / 80)));
  const layout = useMemo(() => new Layout(overview, width, height, trackCount), [overview, width, height, trackCount]);
  const [first, last] = layout.visibleLanes(scroll);
  const firstLane = Math.max(0, Math.floor(first / laneBlock - 0.5) * laneBlock);
  const laneCount = Math.ceil(last / laneBlock + 0.5) * laneBlock - firstLane;
  const query = {
    range: view,
    width: Math.min(layout.plotWidth, 4096),
    mode: state.mode,
    firstLane,
    laneCount,
    withPath: state.path > 0,
    withMessages: state.messages > 0 && overview.arrow_count > 0,
  };
  const { picture, current } = usePicture(run, width > 0 ? query : null, session.report);
  const palette = useMemo(() => new Palette(overview, state.safe > 0), [overview, state.safe]);
  const scene: Scene = {
    overview,
    layout,
    picture,
    view,
    scroll,
    palette,
    theme: session.dark ? darkTheme : lightTheme,
    only: active ? state.only : -1,
    selection: session.selection,
    task: active ? session.task : null,
    evidence: active ? session.evidence : null,
    showPath: state.path > 0,
    showMessages: state.messages > 0,
  };
  handle.scenes[index] = scene;

  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setSize([element.clientWidth, element.clientHeight]));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (canvas.current && width > 0)
      drawTimeline(canvasPainter(canvas.current, width, height, devicePixelRatio), scene);
  }, [
    layout,
    picture,
    view.begin,
    view.end,
    scroll,
    palette,
    scene.theme,
    scene.only,
    state.selectedFrom,
    state.selectedTo,
    scene.task,
    scene.evidence,
    state.path,
    state.messages,
  ]);
  useEffect(() => {
    if (active && width > 0) frame.current?.scrollTo({ top: state.top });
  }, [width > 0]);
  useEffect(() => {
    const row = active && session.wantedLane ? layout.rows[session.wantedLane.lane] : undefined;
    const room = height - layout.lanesTop;
    if (row && (row.y < scroll || row.y + row.height > scroll + room))
      frame.current?.scrollTo({ top: row.y - room / 2 });
  }, [session.wantedLane]);

  const onWheel = (event: WheelEvent): void => {
    if (event.offsetX < gutter) return;
    event.preventDefault();
    const unit = event.deltaMode === 0 ? 1 : 30;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      session.pan(((event.deltaX || event.deltaY) * unit) / layout.plotWidth);
    else session.zoom(Math.exp((event.deltaY * unit) / 400), (event.offsetX - gutter) / layout.plotWidth);
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.offsetX < gutter) return;
    canvas.current?.setPointerCapture(event.pointerId);
    drag.current = {
      x: event.offsetX,
      time: layout.time(view, event.offsetX),
      pans: event.shiftKey || event.button !== 0,
      moved: false,
    };
  };
  const onPointerMove = ({ offsetX: x, offsetY: y }: PointerEvent): void => {
    handle.anchor = Math.min(1, Math.max(0, (x - gutter) / layout.plotWidth));
    const held = drag.current;
    const lines = held ? [] : describe(scene, x, y);
    setTip(lines.length > 0 ? { x, y, lines } : null);
    if (!held || (!held.moved && Math.abs(x - held.x) < 4)) return;
    held.moved = true;
    if (held.pans) {
      session.pan((held.x - x) / layout.plotWidth);
      held.x = x;
    } else {
      const time = layout.time(view, gutter + handle.anchor * layout.plotWidth);
      update({ selectedFrom: Math.min(held.time, time), selectedTo: Math.max(held.time, time) });
    }
  };
  const onPointerUp = (event: PointerEvent): void => {
    const held = drag.current;
    drag.current = null;
    if (!held || held.pans) return;
    const switched = active ? {} : { run: index, task: 0, finding: -1, step: -1 };
    if (held.moved) return update({ ...switched, tab: "Range" });
    const lane = laneAt(scene, event.offsetY);
    if (lane === null) return update({ selectedFrom: 0, selectedTo: 0 });
    run.taskAt(lane, held.time, (3 * (view.end - view.begin)) / layout.plotWidth).then((task) => {
      if (task > 0) session.openTask(task, { run: index, process: overview.lanes[lane].process, clicked: true });
      else update({ ...switched, task: 0, selectedFrom: 0, selectedTo: 0 });
    }, session.report);
  };
  const onScroll = (): void => {
    const top = frame.current?.scrollTop ?? 0;
    setScroll(top);
    if (active) update({ top });
  };

  const mode = picture?.mode ?? 0;
  const legend = useMemo(() => categoriesIn(scene), [picture]);
  const briefName = (category: number): string => {
    const brief = shortName(palette.name(category, mode));
    const unique = legend.every((other) => other === category || shortName(palette.name(other, mode)) !== brief);
    // Twenty sequences fit in the row only as bare numbers.
    if (overview.modes[mode].name === "sequence") return brief.replace(/^sequence /, "");
    return unique ? brief : palette.name(category, mode).replace(/ \(.*(:\d+)\)$/, "$1");
  };
  return (
    <div class="timeline" aria-busy={!current}>
      <div class="lanes" ref={frame} onScroll={onScroll} tabIndex={0}>
        <div style={{ height: Math.max(layout.contentHeight, height) }}>
          <canvas
            ref={canvas}
            style={{ width, height }}
            role="img"
            aria-label={`Timeline of ${overview.path}`}
            onWheel={onWheel}
            onPointerDown={onPointerDown}
            onPointerMove={onPointerMove}
            onPointerUp={onPointerUp}
            onPointerLeave={() => setTip(null)}
            onContextMenu={(event) => event.preventDefault()}
          />
        </div>
      </div>
      {tip && (
        <div
          class="tip"
          style={{ top: tip.y + 16, ...(tip.x > width / 2 ? { right: width - tip.x + 12 } : { left: tip.x + 12 }) }}
        >
          {tip.lines.map((line) => (
            <div>{line}</div>
          ))}
        </div>
      )}
      <div class="legend">
        {paired && <b>{"AB"[index]}</b>}
        {legend.map((category) => (
          <button
            title={palette.name(category, mode)}
            aria-pressed={active && state.only === category}
            onClick={() => update({ run: index, only: state.only === category ? -1 : category })}
          >
            <i
              class={palette.isIdle(category) ? "swatch idle" : "swatch"}
              style={{ background: palette.colour(category, mode) }}
            />
            {briefName(category)}
          </button>
        ))}
        {picture && picture.messages.oneIn > 1 && (
          <span class="faint" data-field="thinned">
            about 1 message in {count(picture.messages.oneIn)} is drawn
          </span>
        )}
      </div>
    </div>
  );
}
