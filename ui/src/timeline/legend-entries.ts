// What each colour and each mark of a scene means. The page and the saved figures show the same entries.
import { categoryOf, type LaneContent } from "../data/picture";
import { count, duration, shortName } from "../format";
import { visibleHandOvers, visibleMessages } from "./draw-messages";
import { followsMode, type Scene } from "./scene";

export type Shape = "bar" | "band" | "top" | "bottom" | "line" | "arrow" | "outline" | "shade";

export interface Entry {
  name: string;
  /** The whole name, or what it means. */
  title: string;
  colour: string;
  shape: Shape;
  /** Set for what can be made to stand out. */
  category?: number;
}

const holdsAny = ({ spans, layers }: LaneContent): boolean => spans.length + layers.length > 0;

function categoriesIn({ picture, overview, palette }: Scene): { categories: number[]; anyGrey: boolean } {
  const seen = new Set<number>();
  let anyGrey = false;
  picture?.lanes.forEach(({ spans, layers }, i) => {
    const own = followsMode(overview.lanes[picture.firstLane + i]) || picture.mode === 0;
    const add = (category: number): unknown =>
      own || palette.isCause(category) ? seen.add(category) : (anyGrey = true);
    for (const span of spans) add(categoryOf(span, own ? picture.mode : 0));
    for (const layer of layers) add(layer.category);
  });
  return { categories: [...seen].sort((a, b) => a - b), anyGrey };
}

function briefNames(names: string[], modeName: string): string[] {
  // Twenty sequences fit in the row only as bare numbers.
  if (modeName === "sequence") return names.map((name) => name.replace(/^sequence /, ""));
  const short = names.map(shortName);
  return short.map((brief, i) =>
    short.indexOf(brief) === short.lastIndexOf(brief) ? brief : brief + (/(:\d+)\)$/.exec(names[i])?.[1] ?? ""),
  );
}

function marksIn(scene: Scene): Entry[] {
  const { overview, picture, theme, evidence, task } = scene;
  const marks: Entry[] = [];
  const add = (shape: Shape, colour: string, name: string, title = name): unknown =>
    marks.push({ shape, colour, name, title });
  if (evidence) add(evidence.tasks.length > 0 ? "outline" : "shade", theme.evidence, `evidence: ${evidence.marks}`);
  const path = scene.path === null ? undefined : overview.paths[scene.path];
  if (path?.steps) add("line", theme.path, `${path.name}, ${duration(path.length_ns)}`, path.meaning);
  if (task) add("outline", theme.text, "selected");
  if (task?.parent) add("outline", theme.accent, "its parent");
  if (task && task.predecessors.length + task.successors.length > 0) add("arrow", theme.text, "dependency");
  if (scene.selection) add("shade", theme.accent, "range");
  overview.stalls.forEach(({ name, meaning, colour }, kind) => {
    if (picture?.lanes.some(({ stalls }) => stalls[kind] && holdsAny(stalls[kind])))
      add(kind === 0 ? "top" : "bottom", colour, name, meaning);
  });
  if (picture && visibleMessages(scene).length > 0) {
    const { oneIn } = picture.messages;
    add("arrow", theme.message, oneIn > 1 ? `about 1 message in ${count(oneIn)}` : "message", "from send to receive");
  }
  const handOvers = visibleHandOvers(scene);
  if (handOvers?.length !== 0) {
    const name = handOvers ? "lock, from its holder" : "zoom in for locks' holders";
    add("arrow", theme.handOver, name, "from the thread that let a lock go to the one that waited for it");
  }
  return marks;
}

/** Two rows: the classes of the colouring mode; then the marks, and the causes of time outside tasks. */
export function legendOf(scene: Scene): [Entry[], Entry[]] {
  const { overview, palette, theme } = scene;
  const mode = scene.picture?.mode ?? 0;
  const { categories, anyGrey } = categoriesIn(scene);
  const ofMode = categories.filter((category) => !palette.isCause(category));
  const names = ofMode.map((category) => palette.name(category, mode));
  const classes = briefNames(names, overview.modes[mode].name).map((name, i): Entry => {
    return { name, title: names[i], colour: palette.colour(ofMode[i], mode), shape: "bar", category: ofMode[i] };
  });
  if (anyGrey)
    classes.push({
      name: "not a task",
      title: "regions and submissions, which are coloured only by kernel",
      colour: theme.muted,
      shape: "bar",
    });
  const causes = categories
    .filter((category) => palette.isCause(category))
    .map((category): Entry => {
      const { label, meaning, colour } = overview.causes[category];
      return {
        name: label,
        title: meaning || label,
        colour,
        shape: palette.isIdle(category) ? "band" : "bar",
        category,
      };
    });
  return [classes, [...marksIn(scene), ...causes]];
}
