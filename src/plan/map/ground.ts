// The view from above, with north up.

import { groupBy } from "../../base/collections.js";
import type { Content } from "../../base/markup.js";
import { hullOf } from "../geometry/hull.js";
import { between, distance, HOME, type Point } from "../geometry/plane.js";
import { Circle } from "../geometry/shapes.js";
import type { Leg } from "../path.js";
import type { Scene } from "../review.js";
import type { Fence } from "../zones.js";
import type { Mark } from "./marks.js";
import { ALLOWED, INK, LINES, lengthText, PATH, ROOM, RULE, roundStep, SOFT, UNCHECKED, UNSAFE } from "./palette.js";
import { type Attributes, type Box, badge, label, line, lines, type Pixel, pixels, spacer, tag } from "./svg.js";

const PADDING = 44;
const MIN_SPAN = 40;

const around = ({ east, north }: Point, radius: number): Point[] => [
  { east: east - radius, north: north - radius },
  { east: east + radius, north: north + radius },
];

const cornersOf = ({ shape }: Fence): readonly Point[] =>
  shape instanceof Circle ? around(shape.anchor, shape.radius) : shape.outline.corners;

function boundsOf(points: readonly Point[]): [Point, Point] {
  const extreme = (pick: (a: number, b: number) => number): Point =>
    points.reduce((a, b) => ({ east: pick(a.east, b.east), north: pick(a.north, b.north) }));
  return [extreme(Math.min), extreme(Math.max)];
}

/** All of the path, and the limits and zones that do not make it much smaller. */
function frameOf({ legs, bounds, corrected = [], airspace, rally, patterns }: Scene): [Point, Point] {
  const path = boundsOf([
    HOME,
    ...patterns.flatMap(({ corners }) => corners),
    ...bounds.flatMap(({ discs }) => discs.flatMap((disc) => around(disc, disc.radius))),
    ...[...legs, ...corrected].flatMap(({ from, to, radius }) => [from, ...around(to, radius)]),
  ]);
  const size = Math.max(MIN_SPAN, distance(...path));
  const extras = [
    around(HOME, airspace.limits.geofence_radius_m),
    ...airspace.fences.map(cornersOf),
    ...rally.map((point) => [point]),
  ];
  const near = extras.map(boundsOf).filter((box) => distance(...boundsOf([...path, ...box])) < 2 * size);
  return boundsOf([...path, ...near.flat()]);
}

class View {
  /** Pixels to a metre. */
  readonly scale: number;
  readonly #middle: Point;

  constructor(
    readonly box: Box,
    [low, high]: [Point, Point],
  ) {
    this.#middle = between(low, high, 0.5);
    this.scale = Math.min(
      (box.width - 2 * PADDING) / Math.max(MIN_SPAN, high.east - low.east),
      (box.height - 2 * PADDING) / Math.max(MIN_SPAN, high.north - low.north),
    );
  }

  pixel({ east, north }: Point): Pixel {
    const { x, y, width, height } = this.box;
    return [
      x + width / 2 + (east - this.#middle.east) * this.scale,
      y + height / 2 - (north - this.#middle.north) * this.scale,
    ];
  }

  point([x, y]: Pixel): Point {
    const [originX, originY] = this.pixel(HOME);
    return { east: (x - originX) / this.scale, north: (originY - y) / this.scale };
  }

  ring(center: Point, radius: number, attributes: Attributes, ...children: Content[]): Content {
    const [cx, cy] = this.pixel(center);
    // Dashing a vast circle whose rim is out of sight can stall a viewer.
    const rimIsFar = radius - distance(center, this.#middle) > this.box.width / this.scale;
    const dashes = rimIsFar ? { "stroke-dasharray": undefined } : {};
    return tag("circle", { cx, cy, r: radius * this.scale, fill: "none", ...attributes, ...dashes }, ...children);
  }

  polygon(corners: readonly Point[], attributes: Attributes, ...children: Content[]): Content {
    const points = corners.map((corner) => this.pixel(corner).map(pixels).join(",")).join(" ");
    return tag("polygon", { points, ...attributes }, ...children);
  }

  track(legs: readonly Leg[], style: Attributes): Content {
    const moving = legs.filter(({ from, to }) => distance(from, to) > 0);
    const ends = moving.map(({ from, to }) => [this.pixel(from), this.pixel(to)]);
    const ring = { stroke: style.stroke, "stroke-width": 2, ...style };
    return [lines(ends, style), legs.map(({ to, radius }) => radius > 0 && this.ring(to, radius, ring))];
  }
}

function drawFence({ name, shape }: Fence, view: View): Content {
  const color = shape.inclusion ? ALLOWED : UNSAFE;
  const style = { stroke: color, "stroke-width": 1.5, fill: color, "fill-opacity": shape.inclusion ? "0.05" : "0.13" };
  if (shape instanceof Circle) return view.ring(shape.anchor, shape.radius, style, tag("title", {}, name));
  return view.polygon(shape.outline.corners, style, tag("title", {}, name));
}

function drawPattern({ index, corners }: Scene["patterns"][number], view: View): Content {
  const [x, y] = view.pixel(between(...boundsOf(corners), 0.5));
  return [
    view.polygon(corners, LINES.pattern),
    badge([x, y], String(index), UNCHECKED),
    label([x, y + 26], "no stored path", { fill: UNCHECKED, "text-anchor": "middle", class: "halo" }),
  ];
}

/** One path for all, so that overlaps are no darker. */
function drawRoom({ bounds }: Scene, view: View): Content {
  const outlines = bounds.map(({ discs }) => hullOf(discs).map((corner) => view.pixel(corner).map(pixels).join(" ")));
  const d = outlines.map((corners) => `M${[...new Set(corners)].join("L")}Z`).join("");
  return d !== "" && tag("path", { d, fill: ROOM, "fill-opacity": "0.4" }, tag("title", {}, "room that it may take"));
}

const coordinatesOf = ({ projection }: Scene, point: Point): string =>
  projection
    .toLatLon(point)
    .map((degrees) => degrees.toFixed(6))
    .join(", ");

/** Latitudes down the left edge, and longitudes along the top. Each is that of its own tick, so it is right at any latitude. */
function drawCoordinates({ projection }: Scene, view: View): Content {
  const { x, y, width, height } = view.box;
  const degrees = (pixel: Pixel, axis: number): string => `${projection.toLatLon(view.point(pixel))[axis].toFixed(5)}°`;
  const style = { "font-size": 11, class: "halo" };
  return [0.2, 0.5, 0.8].map((share) => {
    const left: Pixel = [x, y + share * height];
    const top: Pixel = [x + share * width, y];
    return [
      line({ stroke: SOFT, "stroke-width": 1 }, left, [x + 6, left[1]]),
      line({ stroke: SOFT, "stroke-width": 1 }, top, [top[0], y + 6]),
      label([x + 9, left[1] + 4], degrees(left, 0), style),
      label([top[0], y + 18], degrees(top, 1), { ...style, "text-anchor": "middle" }),
    ];
  });
}

function drawArrows(legs: readonly Leg[], view: View): Content {
  const hasRoom = spacer(26);
  return legs.map(({ from, to }) => {
    const [x, y] = view.pixel(between(from, to, 0.4));
    if (distance(from, to) * view.scale < 45 || !hasRoom([x, y])) return false;
    const angle = (Math.atan2(from.north - to.north, to.east - from.east) * 180) / Math.PI;
    const transform = `translate(${pixels(x)} ${pixels(y)}) rotate(${pixels(angle)})`;
    return tag("path", { d: "M6 0L-5 5L-5 -5Z", fill: PATH, transform });
  });
}

const originOf = ({ airspace }: Scene): string => (airspace.homeIsKnown ? "home" : "first position");

function drawLandmarks(scene: Scene, marks: readonly Mark[], view: View): Content {
  const hasRoom = spacer(20);
  const [x, y] = view.pixel(HOME);
  const titled = (point: Point, content: Content): Content =>
    tag("g", {}, tag("title", {}, coordinatesOf(scene, point)), content);
  const badges = marks.map(({ index, color, leg, share }) => {
    const pixel = view.pixel(between(leg.from, leg.to, share));
    return hasRoom(pixel) && titled(between(leg.from, leg.to, share), badge(pixel, String(index), color));
  });
  hasRoom([x, y]);
  const ends = new Map(scene.legs.filter((leg) => !leg.alternative).map(({ index, to }) => [index, to]));
  const stops = [...ends].map(([index, to]) => {
    const [cx, cy] = view.pixel(to);
    if (!hasRoom([cx, cy])) return false;
    return titled(to, [
      tag("circle", { cx, cy, r: 3.5, fill: "#fff", stroke: PATH, "stroke-width": 2 }),
      label([cx + 7, cy - 6], String(index), { fill: INK, class: "halo" }),
    ]);
  });
  const rally = scene.rally.map((point) => {
    const [cx, cy] = view.pixel(point);
    return [tag("circle", { cx, cy, r: 5, fill: ALLOWED }), label([cx + 9, cy + 4], "rally", { class: "halo" })];
  });
  return [
    rally,
    stops,
    tag("rect", { x: x - 5, y: y - 5, width: 10, height: 10, fill: INK }),
    label([x + 13, y + 17], originOf(scene), { fill: INK, class: "halo" }),
    badges,
  ];
}

function drawScale({ box, scale }: View): Content {
  const step = roundStep(160 / scale);
  const [x, y] = [box.x + 16, box.y + box.height - 16];
  const [northX, northY] = [box.x + box.width - 24, box.y + 18];
  return [
    line({ stroke: INK, "stroke-width": 1.5 }, [x, y - 5], [x, y], [x + step * scale, y], [x + step * scale, y - 5]),
    label([x + 6, y - 7], lengthText(step), { fill: INK, class: "halo" }),
    tag("path", { d: `M${northX} ${northY}l6 18l-6 -5l-6 5Z`, fill: INK }),
    label([northX, northY + 32], "N", { fill: INK, "text-anchor": "middle" }),
  ];
}

export function drawGround(scene: Scene, marks: readonly Mark[], box: Box): Content {
  const view = new View(box, frameOf(scene));
  const { limits, fences, homeIsKnown } = scene.airspace;
  const flown = scene.legs.filter((leg) => !leg.alternative);
  const byLine = groupBy(scene.legs, (leg) => (leg.alternative ? "other" : leg.kind === "return" ? "return" : "path"));
  const trespasses = marks.flatMap((mark) => mark.trespasses.map((ends) => ends.map((point) => view.pixel(point))));
  return [
    tag("clipPath", { id: "ground" }, tag("rect", { ...box })),
    tag("rect", { ...box, fill: "#f8f9fb", stroke: RULE }),
    tag(
      "g",
      { "clip-path": "url(#ground)" },
      drawRoom(scene, view),
      fences.map((fence) => drawFence(fence, view)),
      scene.patterns.map((pattern) => drawPattern(pattern, view)),
      homeIsKnown && view.ring(HOME, limits.geofence_radius_m, LINES.limit),
      view.track(scene.corrected ?? [], LINES.corrected),
      (["other", "return", "path"] as const).map((kind) => view.track(byLine.get(kind) ?? [], LINES[kind])),
      drawArrows(flown, view),
      lines(trespasses, { stroke: UNSAFE, "stroke-width": 5 }),
      drawLandmarks(scene, marks, view),
    ),
    drawCoordinates(scene, view),
    label([box.x + box.width - 12, box.y + box.height - 14], `${originOf(scene)} ${coordinatesOf(scene, HOME)}`, {
      "text-anchor": "end",
      class: "halo",
    }),
    drawScale(view),
  ];
}
