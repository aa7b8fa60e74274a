// What the words in the search box stand for. A server and a report share it, so they find the same.
import type { Run } from "./data/source";
import type { Task } from "./data/types";

const numbered = /^(?:task\s*)?#?(\d+)$/i;

/** The part of a search that names a kernel, in lower case; empty if it asks for a number or for the last task. */
export function kernelIn(search: string): string {
  const words = search.trim().toLowerCase();
  return numbered.test(words) || words === "last" ? "" : words.replace(/\s*#\d*$/, "");
}

/** The best match; of equally good ones, the first. */
function indexOfName(names: string[], search: string): number {
  const wanted = kernelIn(search);
  const tests = [
    (name: string) => name === search.replace(/#\d+$/, ""),
    (name: string) => name.toLowerCase() === wanted,
    (name: string) => name.toLowerCase().startsWith(`${wanted} (`),
    (name: string) => name.toLowerCase().includes(wanted),
  ];
  return tests.map((test) => names.findIndex(test)).find((index) => index >= 0) ?? -1;
}

/** A number is that of a task of `process`. A kernel alone stands for its longest task, on whichever process. */
export async function findTask(run: Run, search: string, process: number): Promise<Task> {
  const { summary, kernels, last_task: last } = run.overview;
  const number = numbered.exec(search)?.[1];
  if (number) return run.task(process, String(Number(number)));
  if (search.toLowerCase() === "last" && last) return run.task(last.process, String(last.task));
  const names = summary.kernels.map(({ name }) => name);
  const index = kernelIn(search) ? indexOfName(names, search) : -1;
  const longest = kernels[index]?.longest;
  if (!longest) throw new Error(`there is no task that matches '${search}'`);
  const call = /#\d+$/.exec(search)?.[0];
  if (!call || names[index] === search) return run.task(longest.process, String(longest.task));
  return run.task(process, names[index] + call).catch(() => run.task(longest.process, names[index] + call));
}
