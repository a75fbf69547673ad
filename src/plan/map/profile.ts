// Height against the distance flown.

import type { Content } from "../../base/markup.js";
import type { Leg } from "../path.js";
import type { Scene } from "../review.js";
import type { Mark } from "./marks.js";
import { LINES, lengthText, RULE, roundStep, SOFT, UNCHECKED } from "./palette.js";
import { type Box, badge, label, lines, type Pixel, pixels, spacer, tag } from "./svg.js";

/** How far along the path each leg starts, and the whole length. */
function mileage(legs: readonly Leg[]): { starts: Map<Leg, number>; length: number } {
  const starts = new Map<Leg, number>();
  let length = 0;
  for (const leg of legs) {
    if (leg.alternative) continue;
    starts.set(leg, length);
    length += leg.metres;
  }
  return { starts, length };
}

function ticks(min: number, max: number, about: number): number[] {
  const step = roundStep((max - min) / about);
  const first = Math.ceil(min / step);
  return Array.from({ length: Math.floor(max / step) - first + 1 }, (_, index) => (first + index) * step);
}

export function drawProfile(scene: Scene, marks: readonly Mark[], box: Box): Content {
  const [asked, corrected] = [mileage(scene.legs), mileage(scene.corrected ?? [])];
  const { max_alt_m } = scene.airspace.limits;
  const heights = [...scene.legs, ...(scene.corrected ?? [])].flatMap(({ from, to }) => [from.up || 0, to.up || 0]);
  const highest = heights.reduce((a, b) => Math.max(a, b), 10);
  const bottom = heights.reduce((a, b) => Math.min(a, b), 0);
  const showsCeiling = max_alt_m <= 8 * (highest - bottom);
  const top = showsCeiling ? Math.max(highest, max_alt_m) : highest;
  const length = Math.max(10, asked.length, corrected.length);
  const pixel = (along: number, up: number): Pixel => [
    box.x + 14 + (along / length) * (box.width - 28),
    box.y + 22 + ((top - up) / (top - bottom)) * (box.height - 36),
  ];
  const level = (up: number): Pixel[] => [box.x, box.x + box.width].map((x) => [x, pixel(0, up)[1]]);
  const isKnown = ({ from, to }: Leg): boolean => !Number.isNaN(from.up + to.up);
  const isReturn = (leg: Leg): boolean => isKnown(leg) && leg.kind === "return";
  const isOutbound = (leg: Leg): boolean => isKnown(leg) && leg.kind !== "return";
  // Where the height is not known there is no line, and a mark sits halfway up.
  const shown = (up: number): number => (Number.isNaN(up) ? (top + bottom) / 2 : up);
  const slopes = (starts: Map<Leg, number>, keep: (leg: Leg) => boolean): Pixel[][] =>
    [...starts]
      .filter(([leg]) => keep(leg))
      .map(([{ from, to, metres }, start]) => [pixel(start, shown(from.up)), pixel(start + metres, shown(to.up))]);
  const unknown = slopes(asked.starts, (leg) => !isKnown(leg))
    .map(([[left], [right]]) => `M${pixels(left)} ${box.y}H${pixels(right)}v${box.height}H${pixels(left)}Z`)
    .join("");
  const hasHeights = unknown === "" || heights.some((up) => up !== 0);
  const hasRoom = spacer(20);
  return [
    tag("rect", { ...box, fill: "#f8f9fb", stroke: RULE }),
    unknown !== "" && tag("path", { d: unknown, fill: UNCHECKED, "fill-opacity": "0.1" }),
    ticks(bottom, top, 3)
      .filter((up) => hasHeights || up === 0)
      .map((up) => [
        lines([level(up)], { stroke: up === 0 ? SOFT : RULE, "stroke-width": 1 }),
        label([box.x - 6, pixel(0, up)[1] + 4], lengthText(up), { "text-anchor": "end" }),
      ]),
    ticks(0, length, 5).map((along) =>
      label([pixel(along, 0)[0], box.y + box.height + 16], lengthText(along), { "text-anchor": "middle" }),
    ),
    showsCeiling && [
      lines([level(max_alt_m)], LINES.limit),
      label([box.x + box.width - 8, pixel(0, max_alt_m)[1] - 6], `limit ${lengthText(max_alt_m)}`, {
        "text-anchor": "end",
        class: "halo",
      }),
    ],
    lines(slopes(corrected.starts, isKnown), LINES.corrected),
    lines(slopes(asked.starts, isOutbound), LINES.path),
    lines(slopes(asked.starts, isReturn), LINES.return),
    unknown !== "" &&
      label([box.x + box.width, box.y - 10], "shaded: height unknown", { fill: UNCHECKED, "text-anchor": "end" }),
    marks.map(({ index, color, leg, share }) => {
      const start = asked.starts.get(leg);
      if (start === undefined) return false;
      const at = pixel(start + share * leg.metres, shown(leg.from.up) * (1 - share) + shown(leg.to.up) * share);
      return hasRoom(at) && badge(at, String(index), color);
    }),
  ];
}
