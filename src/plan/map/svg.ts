import { escape as escapeXml } from "html-escaper";

export const INK = "#1c2330";
export const SOFT = "#5a6474";
export const RULE = "#dde1e8";
export const PATH = "#1f66d1";
export const ALLOWED = "#1a7f4b";
export const UNSAFE = "#c62828";
export const UNCHECKED = "#a85200";
export const ROOM = "#9dbff0";

/** Markup that is safe to put in the picture. Any other text is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | false | undefined | readonly Content[];

/** XML has no way to write a control character or half a surrogate pair. */
const escaped = (text: string): string => escapeXml(text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd"));

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "string") return escaped(content);
  return content ? content.map(render).join("") : "";
}

export const pixels = (value: number): number => Math.round(10 * value) / 10;

export type Attributes = Record<string, string | number | undefined>;

export function tag(name: string, attributes: Attributes, ...children: Content[]): Markup {
  const written = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : [` ${key}="${typeof value === "number" ? pixels(value) : escaped(value)}"`],
  );
  const start = `<${name}${written.join("")}`;
  return new Markup(children.length > 0 ? `${start}>${render(children)}</${name}>\n` : `${start}/>\n`);
}

export type Pixel = readonly [x: number, y: number];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const label = ([x, y]: Pixel, text: string, attributes: Attributes = {}): Markup =>
  tag("text", { x, y, fill: SOFT, ...attributes }, text);

/** One path element for any number of lines. */
export function lines(all: readonly (readonly Pixel[])[], stroke: string, attributes: Attributes = {}): Content {
  const d = all.map((line) => `M${line.map(([x, y]) => `${pixels(x)} ${pixels(y)}`).join("L")}`).join("");
  return d !== "" && tag("path", { d, fill: "none", stroke, "stroke-width": 2, ...attributes });
}

export const DASHED = { "stroke-dasharray": "7 5" };
export const DOTTED = { "stroke-dasharray": "1 5" };

/** The largest of 1, 2 or 5 times a power of ten that is at most `max`. */
export function roundStep(max: number): number {
  const power = 10 ** Math.floor(Math.log10(max));
  return Number((power * ([5, 2].find((factor) => factor * power <= max) ?? 1)).toPrecision(1));
}

export const lengthText = (metres: number): string =>
  Math.abs(metres) >= 1000 ? `${Number((metres / 1000).toPrecision(4))} km` : `${Number(metres.toPrecision(4))} m`;

/** A numbered mark of a violation. */
export const badge = ([x, y]: Pixel, text: string, color: string): Content => [
  tag("circle", { cx: x, cy: y, r: text.length > 2 ? 13 : 10, fill: color, stroke: "#fff", "stroke-width": 1.5 }),
  label([x, y + 4], text, { fill: "#fff", "text-anchor": "middle", "font-weight": "700", "font-size": 11 }),
];

/** Gives out room for labels, so that none covers another. */
export function spacer(gap: number): (pixel: Pixel) => boolean {
  const taken: Pixel[] = [];
  return (pixel) => {
    if (taken.some(([x, y]) => Math.abs(x - pixel[0]) < gap && Math.abs(y - pixel[1]) < gap)) return false;
    taken.push(pixel);
    return true;
  };
}
