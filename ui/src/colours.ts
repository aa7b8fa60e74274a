import type { Overview } from "./data/types";

export const executing = 0;

/** The page's own colours, for the canvas and the style sheet alike. Those of data come from the engine. */
export interface Theme {
  panel: string;
  muted: string;
  good: string;
  warning: string;
  handOver: string;
  background: string;
  lane: string;
  text: string;
  faint: string;
  rule: string;
  accent: string;
  path: string;
  evidence: string;
  message: string;
}

export const lightTheme: Theme = {
  panel: "#f7f8fa",
  muted: "#aab1ba",
  good: "#17753a",
  warning: "#9a5b00",
  handOver: "#7a1048",
  background: "#ffffff",
  lane: "#f4f5f7",
  text: "#1c2128",
  faint: "#5d6672",
  rule: "#dde1e6",
  accent: "#2563c9",
  path: "#1c2128",
  evidence: "#c2188f",
  message: "#12305e",
};
export const darkTheme: Theme = {
  panel: "#1b1f26",
  muted: "#5a6472",
  good: "#62d089",
  warning: "#eab155",
  handOver: "#ffd0e6",
  background: "#15181d",
  lane: "#1d2128",
  text: "#e4e8ee",
  faint: "#98a2b0",
  rule: "#2e343d",
  accent: "#6ea8ff",
  path: "#ffffff",
  evidence: "#ff7ad4",
  message: "#cfe1ff",
};

/** `name` is "dark", "light", or empty for the system's choice. */
export function themeNamed(name: string): Theme {
  const dark = name ? name === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  return dark ? darkTheme : lightTheme;
}

export function applyTheme(theme: Theme): void {
  const { style } = document.documentElement;
  for (const [name, colour] of Object.entries(theme)) style.setProperty(`--${name}`, colour);
  style.colorScheme = theme === darkTheme ? "dark" : "light";
}

/** Categories are the causes of time, followed by the classes of one colouring mode. */
export class Palette {
  constructor(
    private overview: Overview,
    private safe: boolean,
  ) {}

  isCause(category: number): boolean {
    return category < this.overview.causes.length;
  }

  isIdle(category: number): boolean {
    return this.isCause(category) && category !== executing;
  }

  colour(category: number, mode = 0): string {
    if (this.isCause(category)) return this.overview.causes[category].colour;
    const { classes } = this.overview.modes[mode];
    const swatch = classes[Math.min(category - this.overview.causes.length, classes.length - 1)];
    return this.safe ? swatch.safe_colour : swatch.colour;
  }

  name(category: number, mode = 0): string {
    if (this.isCause(category)) return this.overview.causes[category].label;
    return this.overview.modes[mode].classes[category - this.overview.causes.length]?.name ?? "other";
  }
}

export function inkOn(colour: string): string {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? "#14171c" : "#ffffff";
}
