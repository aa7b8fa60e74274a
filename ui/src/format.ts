// Numbers as the terminal summary writes them.

const timeUnits: [string, number][] = [
  ["s", 1e9],
  ["ms", 1e6],
  ["us", 1e3],
  ["ns", 1],
];

function unitFor(ns: number): [string, number] {
  return timeUnits.find(([, size]) => Math.abs(ns) / size >= 0.9995) ?? ["ns", 1];
}

export function duration(ns: number | null): string {
  if (ns === null) return "–";
  if (ns === 0) return "0";
  const [unit, size] = unitFor(ns);
  const amount = Math.abs(ns) / size;
  return `${(ns / size).toFixed(size === 1 || amount >= 99.95 ? 0 : amount < 9.995 ? 2 : 1)} ${unit}`;
}

export function signedDuration(ns: number): string {
  return (ns > 0 ? "+" : "") + duration(ns);
}

/** With enough digits to tell it from a moment `step` away, in the unit that suits `scale`. */
export function moment(ns: number, step: number, scale = ns): string {
  const [unit, size] = unitFor(Math.max(scale, step));
  return `${(ns / size).toFixed(Math.min(9, Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9))))} ${unit}`;
}

export function percent(fraction: number): string {
  return `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.0095 ? 1 : 0)}%`;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function countOf(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function bytes(size: number): string {
  const units = ["B", "kB", "MB", "GB"];
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(size * 1.0005) / 3)));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export function amount(value: number): string {
  return Math.abs(value) >= 1000 ? count(Math.round(value)) : String(Number(value.toPrecision(3)));
}

/** For where there is little room: "gemm (a.c:3)#7" as "gemm#7", and "void a::b::scale<4>(float*)" as "scale". */
export function shortName(name: string): string {
  const [, whole, call = ""] = /^(.*?)(#\d+)?$/s.exec(name) ?? [];
  let brief = whole.replace(/ \([^()]*:\d+\)$/, "");
  if (/::|^void /.test(brief) && /[>)]$|\) const$/.test(brief)) {
    for (let before = ""; before !== brief; ) [before, brief] = [brief, brief.replace(/<[^<>]*>|\([^()]*\)/g, "")];
    brief = brief.replace(/ const$/, "").replace(/^.*(::| )(?=\S)/, "");
  }
  return (brief || whole) + call;
}
