import { groupBy } from "../../base/collections.js";
import type { Finding } from "../findings.js";
import { between, distance, HOME, type Point } from "../geometry/plane.js";
import type { Leg } from "../path.js";
import type { Scene } from "../review.js";
import { SOFT, UNCHECKED, UNSAFE } from "./palette.js";

/** A violation or a warning. */
export type Note = Finding & { verdict: "unsafe" | "unchecked" | "warning" };

/** Where on the path a note is. */
export interface Mark {
  index: number;
  color: string;
  leg: Leg;
  /** Of the way along the leg. */
  share: number;
  /** The stretches that are on the wrong side of a zone. */
  trespasses: Point[][];
}

/** The worst first. */
const COLORS = [UNSAFE, UNCHECKED, SOFT];

export const colorOf = ({ verdict }: { verdict: string }): string =>
  verdict === "unsafe" ? UNSAFE : verdict === "unchecked" ? UNCHECKED : SOFT;

const highest = (legs: readonly Leg[], score: (leg: Leg) => number): Leg =>
  legs.reduce((best, leg) => (score(leg) >= score(best) ? leg : best));

function locationOf(violation: Note, legs: readonly Leg[], scene: Scene): Omit<Mark, "index" | "color"> {
  const shape = scene.airspace.fences.find(({ name }) => name === violation.zone)?.shape;
  // A cut corner is at its item, and a failsafe is on no leg.
  if (!shape || violation.verdict !== "unsafe") {
    const moving = legs.filter(({ kind }) => kind !== "land");
    const reach = (leg: Leg): number => (violation.code === "geofence" ? distance(HOME, leg.to) + leg.radius : 0);
    return { leg: highest(moving.length > 0 ? moving : legs, reach), share: 1, trespasses: [] };
  }
  const leg = highest(legs, ({ from, to, radius }) => radius - shape.clearance(from, to));
  const [start, end] = shape.trespasses(leg.from, leg.to)[0] ?? [0, 1];
  const trespasses = legs.flatMap(({ from, to }) =>
    shape.trespasses(from, to).map((span) => span.map((share) => between(from, to, share))),
  );
  return { leg, share: (start + end) / 2, trespasses };
}

/** An item without legs, such as a speed, is marked where the drone is when it runs. */
export function marksOf(violations: readonly Note[], scene: Scene): Mark[] {
  const byIndex = groupBy(scene.legs, (leg) => leg.index);
  const marks = violations.flatMap((violation): Mark[] => {
    const { index } = violation;
    if (index === null || scene.legs.length === 0) return [];
    const own = byIndex.get(index);
    if (own) return [{ index, color: colorOf(violation), ...locationOf(violation, own, scene) }];
    const before = scene.legs.findLast((leg) => leg.index < index && !leg.alternative);
    return [{ index, color: colorOf(violation), leg: before ?? scene.legs[0], share: before ? 1 : 0, trespasses: [] }];
  });
  // Where two fall on one spot, the worse one gets it.
  return marks.sort((a, b) => COLORS.indexOf(a.color) - COLORS.indexOf(b.color));
}
