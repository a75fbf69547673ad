export const INK = "#1c2330";
export const SOFT = "#5a6474";
export const RULE = "#dde1e8";
export const PATH = "#1f66d1";
export const ALLOWED = "#1a7f4b";
export const UNSAFE = "#c62828";
export const UNCHECKED = "#a85200";
export const ROOM = "#9dbff0";

const DASHES = { "stroke-dasharray": "7 5" };

/** The kinds of line, which the legend, the view from above and the profile share. */
export const LINES = {
  path: { stroke: PATH },
  return: { stroke: PATH, ...DASHES },
  other: { stroke: PATH, "stroke-dasharray": "1 5" },
  corrected: { stroke: ALLOWED, "stroke-width": 8, "stroke-opacity": "0.35" },
  limit: { stroke: SOFT, "stroke-width": 1.5, ...DASHES },
  pattern: { stroke: UNCHECKED, "stroke-width": 1.5, fill: UNCHECKED, "fill-opacity": "0.1", ...DASHES },
};

/** The largest of 1, 2 or 5 times a power of ten that is at most `max`. */
export function roundStep(max: number): number {
  const power = 10 ** Math.floor(Math.log10(max));
  return Number((power * ([5, 2].find((factor) => factor * power <= max) ?? 1)).toPrecision(1));
}

export const lengthText = (metres: number): string =>
  Math.abs(metres) >= 1000 ? `${Number((metres / 1000).toPrecision(4))} km` : `${Number(metres.toPrecision(4))} m`;
