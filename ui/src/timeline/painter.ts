// One set of drawing calls, so that the screen, a PNG and an SVG show the same thing.

export type Anchor = "start" | "middle" | "end";

export interface Painter {
  rectangle(x: number, y: number, width: number, height: number, colour: string, alpha?: number): void;
  /** Points are x, y, x, y, ... */
  polygon(points: number[], colour: string, alpha?: number): void;
  line(points: number[], colour: string, width: number): void;
  text(words: string, x: number, y: number, colour: string, anchor?: Anchor): void;
  clipped(x: number, y: number, width: number, height: number, draw: () => void): void;
}

const fontFamily = "Inter, system-ui, sans-serif";
export const characterWidth = 6.3;

export function fitted(words: string, width: number): string {
  const characters = [...words];
  const room = Math.floor(width / characterWidth);
  if (characters.length <= room) return words;
  return room < 3 ? "" : `${characters.slice(0, room - 1).join("")}…`;
}

export function canvasPainter(canvas: HTMLCanvasElement, width: number, height: number, scale: number): Painter {
  if (canvas.width !== Math.round(width * scale)) canvas.width = Math.round(width * scale);
  if (canvas.height !== Math.round(height * scale)) canvas.height = Math.round(height * scale);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.font = `11px ${fontFamily}`;
  context.lineJoin = "round";
  const ink = (colour: string, alpha = 1): void => {
    context.fillStyle = colour;
    context.globalAlpha = alpha;
  };
  const trace = (points: number[]): void => {
    context.beginPath();
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
  };
  return {
    rectangle(x, y, w, h, colour, alpha) {
      ink(colour, alpha);
      context.fillRect(x, y, w, h);
    },
    polygon(points, colour, alpha) {
      ink(colour, alpha);
      trace(points);
      context.fill();
    },
    line(points, colour, lineWidth) {
      context.globalAlpha = 1;
      context.strokeStyle = colour;
      context.lineWidth = lineWidth;
      trace(points);
      context.stroke();
    },
    text(words, x, y, colour, anchor = "start") {
      ink(colour);
      context.textAlign = anchor === "middle" ? "center" : anchor;
      context.fillText(words, x, y);
    },
    clipped(x, y, w, h, draw) {
      context.save();
      context.beginPath();
      context.rect(x, y, w, h);
      context.clip();
      draw();
      context.restore();
    },
  };
}

export function svgPainter(width: number, height: number): Painter & { source(): string } {
  const parts: string[] = [];
  const short = (value: number): number => Math.round(value * 100) / 100;
  const box = (x: number, y: number, w: number, h: number): string =>
    `x="${short(x)}" y="${short(y)}" width="${short(w)}" height="${short(h)}"`;
  const fill = (colour: string, alpha = 1): string => `fill="${colour}"${alpha < 1 ? ` fill-opacity="${alpha}"` : ""}`;
  // XML has no way to write control characters, or half a surrogate pair.
  const escaped = (words: string): string =>
    words.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD").replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
  return {
    rectangle: (x, y, w, h, colour, alpha) => parts.push(`<rect ${box(x, y, w, h)} ${fill(colour, alpha)}/>`),
    polygon: (points, colour, alpha) =>
      parts.push(`<polygon points="${points.map(short).join(" ")}" ${fill(colour, alpha)}/>`),
    line: (points, colour, w) =>
      parts.push(
        `<polyline points="${points.map(short).join(" ")}" fill="none" stroke="${colour}" stroke-width="${w}"/>`,
      ),
    text: (words, x, y, colour, anchor = "start") =>
      parts.push(
        `<text x="${short(x)}" y="${short(y)}" fill="${colour}" text-anchor="${anchor}">${escaped(words)}</text>`,
      ),
    clipped(x, y, w, h, draw) {
      parts.push(
        `<clipPath id="clip${parts.length}"><rect ${box(x, y, w, h)}/></clipPath><g clip-path="url(#clip${parts.length})">`,
      );
      draw();
      parts.push("</g>");
    },
    source: () =>
      `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ` +
      `font-family="${fontFamily}" font-size="11">\n${parts.join("\n")}\n</svg>\n`,
  };
}
