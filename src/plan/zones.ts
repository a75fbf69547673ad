import { tally } from "../base/statistics.js";
import { type Field, LARGEST } from "./field.js";
import { type Finding, finding } from "./findings.js";
import { distance, HOME, type Point } from "./geometry/plane.js";
import type { LatLon, Projection } from "./geometry/projection.js";
import { Circle, Polygon } from "./geometry/shapes.js";

/** An area to stay inside (inclusion) or out of, at any height. */
export type Zone =
  | { readonly inclusion: boolean; readonly polygon: readonly LatLon[] }
  | { readonly inclusion: boolean; readonly center: LatLon | "home"; readonly radius_m: number };

export const MAX_ZONES = 1000;
export const MAX_CORNERS = 10_000;

export const readCorners = (field: Field): LatLon[] => field.list(3, MAX_CORNERS).map((corner) => corner.latLon());

export const readRadius = (field: Field): number => field.number(0.001, LARGEST);

export interface RallyPoint {
  readonly position: LatLon;
  readonly alt_m: number;
  /** MAVLink's: 3 counts from home. */
  readonly frame: number;
}

export function readRallyPoint(field: Field): RallyPoint {
  const keys = ["position", "alt_m", "frame"];
  const [position, alt, frame] = keys.map((key) => field.only(keys).member(key));
  return { position: position.latLon(), alt_m: alt.number(), frame: frame.whole(0, 255) };
}

export function readZone(field: Field): Zone {
  const polygon = field.member("polygon");
  field.only(polygon.given ? ["inclusion", "polygon"] : ["inclusion", "center", "radius_m", "polygon"]);
  const inclusion = field.member("inclusion").boolean();
  if (polygon.given) return { inclusion, polygon: readCorners(polygon) };
  const center = field.member("center");
  return {
    inclusion,
    center: center.value === "home" ? "home" : center.latLon(),
    radius_m: readRadius(field.member("radius_m")),
  };
}

/** A zone in metres from home. */
export interface Fence {
  name: string;
  shape: Circle | Polygon;
}

function shapeOf(zone: Zone, projection: Projection): Fence["shape"] {
  const toPoint = (at: LatLon | "home"): Point => (at === "home" ? HOME : projection.toPoint(at));
  if ("polygon" in zone) return new Polygon(zone.inclusion, zone.polygon.map(toPoint));
  return new Circle(zone.inclusion, toPoint(zone.center), zone.radius_m);
}

function flawOf({ outline }: Polygon): string | undefined {
  const { corners } = outline;
  const edges = corners.filter((corner, index) => distance(corner, corners.at(index - 1) ?? corner) > 0);
  if (edges.length < 3) return "has fewer than three different corners";
  return outline.crossesItself() ? "crosses itself" : undefined;
}

/** Zones of each kind are numbered in their order. One with no clear inside is a fault, and no fence. */
export function buildFences(zones: readonly Zone[], projection: Projection) {
  const counts = new Map<string, number>();
  const fences: Fence[] = [];
  const faults: Finding<"bad_fence">[] = [];
  for (const zone of zones) {
    const kind = `${zone.inclusion ? "inclusion" : "exclusion"} ${"polygon" in zone ? "polygon" : "circle"}`;
    const name = `${kind} ${tally(counts, kind)}`;
    const shape = shapeOf(zone, projection);
    const flaw = shape instanceof Polygon && flawOf(shape);
    if (flaw) {
      const message = `The ${name} ${flaw}, so it has no clear inside. Draw it again.`;
      faults.push({ ...finding("bad_fence", null, flaw, "a simple polygon", message), zone: name });
    } else fences.push({ name, shape });
  }
  return { fences, faults };
}
