import type { Overview } from "./data/types";

export const executing = 0;

export interface Theme {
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
    const swatch = this.overview.modes[mode].classes[category - this.overview.causes.length];
    return (this.safe ? swatch?.safe_colour : swatch?.colour) ?? "#9aa3ad";
  }

  name(category: number, mode = 0): string {
    if (category === executing) return "main program";
    if (this.isCause(category)) return this.overview.causes[category].name;
    return this.overview.modes[mode].classes[category - this.overview.causes.length]?.name ?? "other";
  }
}

export function inkOn(colour: string): string {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? "#14171c" : "#ffffff";
}
