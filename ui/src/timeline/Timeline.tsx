import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Palette } from "../colours";
import type { Range } from "../data/types";
import type { Session } from "../session";
import { describe, laneAt } from "./describe";
import { drawTimeline } from "./draw";
import { gutter, headingHeight, Layout } from "./layout";
import { Legend } from "./Legend";
import { legendOf } from "./legend-entries";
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
  const switched = active ? {} : { run: index, task: 0, finding: -1, step: -1, only: -1, marked: -1, faster: "" };
  const path = state.path > 0 ? state.path - 1 : null;
  const paired = session.source.runs.length > 1;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ x: number; time: number; pans: boolean; moved: boolean } | null>(null);
  const [[width, height], setSize] = useState([0, 0]);
  const [scroll, setScroll] = useState(0);
  const [dragged, setDragged] = useState<Range | null>(null);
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
    path,
    withMessages: state.messages > 0 && overview.arrow_count + overview.hand_over_count > 0,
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
    theme: session.theme,
    only: active ? state.only : -1,
    selection: dragged ?? session.selection,
    task: active ? session.task : null,
    evidence: active ? session.evidence : null,
    path,
    marked: active ? state.marked : -1,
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
    scene.selection?.begin,
    scene.selection?.end,
    scene.marked,
    scene.task,
    scene.evidence,
    state.path,
    state.messages,
  ]);
  useEffect(() => {
    if (active && width > 0) frame.current?.scrollTo({ top: state.top });
  }, [width > 0, session.returns]);
  useEffect(() => {
    const row = active && session.wantedLane ? layout.rows[session.wantedLane.lane] : undefined;
    const room = height - layout.lanesTop;
    if (row && session.wantedLane?.atTop) frame.current?.scrollTo({ top: row.y - (row.heading ? headingHeight : 0) });
    else if (row && (row.y < scroll || row.y + row.height > scroll + room))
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
  const rangeFrom = (start: number): Range => {
    const [begin, end] = [start, layout.time(view, gutter + handle.anchor * layout.plotWidth)].sort((a, b) => a - b);
    return { begin: Math.round(begin), end: Math.round(end) };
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
      setDragged(rangeFrom(held.time));
    }
  };
  const onPointerUp = (event: PointerEvent): void => {
    const held = drag.current;
    drag.current = null;
    if (!held || held.pans) return;
    setDragged(null);
    const { begin, end } = rangeFrom(held.time);
    if (held.moved) return session.visit({ ...switched, selectedFrom: begin, selectedTo: end, tab: "Range" });
    const lane = laneAt(scene, event.offsetY);
    if (lane === null) return session.visit({ selectedFrom: 0, selectedTo: 0 });
    run.taskAt(lane, held.time, (3 * (view.end - view.begin)) / layout.plotWidth).then((task) => {
      if (task > 0)
        session.openTask(task, {
          run: index,
          process: overview.lanes[lane].process,
          clicked: true,
          also: { ...switched, task },
        });
      else session.visit({ ...switched, task: 0, step: -1, selectedFrom: 0, selectedTo: 0 });
    }, session.report);
  };
  const onScroll = (): void => {
    const top = frame.current?.scrollTop ?? 0;
    setScroll(top);
    if (active) update({ top });
  };

  const { selection, task, evidence, theme } = scene;
  const legend = useMemo(
    () => legendOf(scene),
    [picture, palette, theme, task, evidence, path, !selection, state.messages],
  );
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
          style={{
            ...(tip.y > height / 2 ? { top: tip.y - 10, translate: "0 -100%" } : { top: tip.y + 16 }),
            ...(tip.x > width / 2 ? { right: width - tip.x + 12 } : { left: tip.x + 12 }),
          }}
        >
          {tip.lines.map((line) => (
            <div>{line}</div>
          ))}
        </div>
      )}
      <Legend
        rows={legend}
        label={paired ? "AB"[index] : ""}
        meaning={overview.modes[picture?.mode ?? 0].meaning}
        only={scene.only}
        onOnly={(only) => session.visit({ ...switched, only })}
      />
    </div>
  );
}
