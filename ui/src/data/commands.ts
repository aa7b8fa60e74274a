// The commands that give what a panel shows, or what a report cannot.
import type { WhatIf } from "./source";
import type { Overview, Range } from "./types";

const quoted = (word: string): string => (/^[\w.,=/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function commandFor({ invocation }: Overview, verb: string, ...words: string[]): string {
  return [`taskscope ${verb} ${invocation.trace}${invocation.limits}`, ...words.map(quoted)].join(" ");
}

/** Null where the axis has had phases or regions cut out of it. */
export function rangeCommand({ invocation: { trace, from_ns: origin } }: Overview, range: Range): string | null {
  if (origin === null) return null;
  return `taskscope summary ${trace} --from ${Math.max(0, range.begin + origin)}ns --to ${range.end + origin}ns`;
}

export function predictCommand(overview: Overview, { workers, speedup, balance, instantNetwork }: WhatIf): string {
  return commandFor(
    overview,
    "predict",
    ...(workers.length > 0 ? ["--workers", workers.join()] : []),
    ...(speedup ? ["--speedup", `${speedup.kernel}=${speedup.factor}`] : []),
    ...(balance ? ["--balance"] : []),
    ...(instantNetwork ? ["--network", "instant"] : []),
  );
}
