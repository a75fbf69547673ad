import type { Point } from "./plane.js";

/** Degrees of latitude and of longitude. */
export type LatLon = readonly [lat: number, lon: number];

const EARTH_RADIUS = 6_371_000;
const DEGREE = Math.PI / 180;

export const isOnEarth = ([lat, lon]: LatLon): boolean => Math.abs(lat) <= 90 && Math.abs(lon) <= 180;

/** A bound on the error of lengths between points within `reach` metres of home: 8 µm at 1 km, 1 m at 50 km. */
export const projectionError = (reach: number): number =>
  Math.min((reach * reach * reach) / (3 * EARTH_RADIUS ** 2), reach / 2);

/** Azimuthal equidistant: the distance from home is the great-circle one, at the poles and the date line too. */
export class Projection {
  readonly #sin: number;
  readonly #cos: number;

  constructor(readonly home: LatLon) {
    this.#sin = Math.sin(home[0] * DEGREE);
    this.#cos = Math.cos(home[0] * DEGREE);
  }

  toPoint([lat, lon]: LatLon): Point {
    const rise = (lat - this.home[0]) * DEGREE;
    const turn = (lon - this.home[1]) * DEGREE;
    const cosLat = Math.cos(lat * DEGREE);
    // The point's unit vector on home's east, north and up axes, in a form that keeps small differences exact.
    const sag = 2 * cosLat * Math.sin(turn / 2) ** 2;
    const east = cosLat * Math.sin(turn);
    const north = Math.sin(rise) + this.#sin * sag;
    const up = Math.cos(rise) - this.#cos * sag;
    const level = Math.hypot(east, north);
    const far = EARTH_RADIUS * Math.atan2(level, up);
    return level === 0 ? { east: 0, north: far } : { east: far * (east / level), north: far * (north / level) };
  }

  toLatLon({ east, north }: Point): LatLon {
    const far = Math.hypot(east, north);
    if (far === 0) return this.home;
    const up = Math.cos(far / EARTH_RADIUS);
    const scale = Math.sin(far / EARTH_RADIUS) / far;
    const outward = this.#cos * up - this.#sin * north * scale;
    const polar = this.#sin * up + this.#cos * north * scale;
    const lon = this.home[1] + Math.atan2(east * scale, outward) / DEGREE;
    return [
      Math.atan2(polar, Math.hypot(outward, east * scale)) / DEGREE,
      Math.abs(lon) > 180 ? lon - 360 * Math.sign(lon) : lon,
    ];
  }
}
