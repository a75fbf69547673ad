import { type Content, html, type Markup } from "../../base/markup.js";
import { SOFT } from "./palette.js";

export const pixels = (value: number): number => Math.round(10 * value) / 10;

export type Attributes = Record<string, string | number | undefined>;

export function tag(name: string, attributes: Attributes, ...children: Content[]): Markup {
  const written = Object.entries(attributes).map(
    ([key, value]) => value !== undefined && html` ${key}="${typeof value === "number" ? pixels(value) : value}"`,
  );
  // XML has no way to write a control character or half a surrogate pair.
  const content = children.map((child) =>
    typeof child === "string" ? child.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd") : child,
  );
  return children.length > 0 ? html`<${name}${written}>${content}</${name}>\n` : html`<${name}${written}/>\n`;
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

export const line = (style: Attributes, ...points: Pixel[]): Content => lines([points], style);

/** One path element for any number of lines. */
export function lines(all: readonly (readonly Pixel[])[], style: Attributes): Content {
  const d = all.map((line) => `M${line.map(([x, y]) => `${pixels(x)} ${pixels(y)}`).join("L")}`).join("");
  return d !== "" && tag("path", { d, fill: "none", stroke: style.stroke, "stroke-width": 2, ...style });
}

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
