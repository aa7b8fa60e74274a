// What one query of the timeline returns: exact spans where they are few, and shares of pixels where they are many.
import type { Range, RawLane, RawMessages, Step } from "./types";

export interface Span extends Range {
  weight: number;
  /** Its number, or 0. */
  task: number;
  /** Of the kernel, the region or the place that waits, among its process's labels; or -1. */
  label: number;
  /** Six bits for each colouring mode. */
  categories: number;
}

export interface Layer {
  category: number;
  shares: Uint16Array;
}

export const fullShare = 65535;

export interface LaneContent {
  spans: Span[];
  layers: Layer[];
  /** One for each of the overview's kinds of stall, or none. */
  stalls: LaneContent[];
}

export interface Arrow extends Range {
  fromLane: number;
  toLane: number;
  bytes: number;
  tag: number;
}

export interface Messages {
  /** Above 1 where there were too many to draw them all. */
  oneIn: number;
  arrows: Arrow[];
}

export interface Picture {
  /** What the pixels of layers and tracks cover. */
  range: Range;
  mode: number;
  firstLane: number;
  lanes: LaneContent[];
  tracks: Float32Array[][];
  steps: Step[];
  messages: Messages;
  /** Of locks; their tags are labels. */
  handOvers: Messages;
}

export function categoryOf(span: Span, mode: number): number {
  return (span.categories >> (6 * mode)) & 63;
}

export function bytesOf(base64: string): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function decodeLane({ spans: flat = [], layers = [], stalls = [] }: RawLane): LaneContent {
  const spans: Span[] = [];
  for (let i = 0; i < flat.length; i += 6) {
    spans.push({
      begin: flat[i],
      end: flat[i] + flat[i + 1],
      weight: flat[i + 2] / 10000,
      task: flat[i + 3],
      label: flat[i + 4],
      categories: flat[i + 5],
    });
  }
  return {
    spans,
    stalls: stalls.map(decodeLane),
    layers: layers.map(({ category, shares }) => ({ category, shares: new Uint16Array(bytesOf(shares).buffer) })),
  };
}

export function decodeMessages({ one_in: oneIn, arrows: flat }: RawMessages = { one_in: 1, arrows: [] }): Messages {
  const arrows: Arrow[] = [];
  for (let i = 0; i < flat.length; i += 6) {
    const [begin, length, fromLane, toLane, bytes, tag] = flat.slice(i, i + 6);
    arrows.push({ begin, end: begin + length, fromLane, toLane, bytes, tag });
  }
  return { oneIn, arrows };
}

export function decodeTracks(tracks: string[][]): Float32Array[][] {
  return tracks.map((series) => series.map((values) => new Float32Array(bytesOf(values).buffer)));
}

export function overlap(a: Range, b: Range): number {
  return Math.max(0, Math.min(a.end, b.end) - Math.max(a.begin, b.begin));
}

/** Nanoseconds by category that one lane has inside `range`. */
export function timeByCategory(picture: Picture, lane: LaneContent, range: Range): Map<number, number> {
  const totals = new Map<number, number>();
  const add = (category: number, time: number): void => {
    if (time > 0) totals.set(category, (totals.get(category) ?? 0) + time);
  };
  for (const span of lane.spans) add(categoryOf(span, picture.mode), overlap(span, range) * span.weight);
  for (const { category, shares } of lane.layers) {
    const pixel = (picture.range.end - picture.range.begin) / shares.length;
    shares.forEach((share, x) => {
      const begin = picture.range.begin + x * pixel;
      add(category, (overlap({ begin, end: begin + pixel }, range) * share) / fullShare);
    });
  }
  return totals;
}
