import type { JSX } from "preact";
import { count } from "../format.js";

interface CurveProps {
  title: string;
  /** Examples seen, and the value then. */
  points: readonly (readonly [number, number])[];
  /** The value to head it with, if not the last point's. */
  final?: number;
  /** The bottom of the axis, if not the lowest point. */
  floor?: number;
  /** The top of the axis, if not the highest point. */
  ceiling?: number;
  /** What the other axis counts. The default is examples. */
  noun?: string;
  unit?: string;
  /** The numbers of examples at which to draw a dashed line. */
  marks: readonly number[];
  digits: number;
  series: number;
}

export function Curve(props: CurveProps): JSX.Element {
  const { title, points, final, floor, ceiling, noun = "examples", unit = "", marks, digits, series } = props;
  const text = (value: number): string => value.toFixed(digits) + unit;
  const last = points.at(-1);
  const values = points.map(([, value]) => value);
  const right = Math.max(last?.[0] ?? 0, 1);
  const bottom = floor ?? Math.floor(10 * Math.min(...values)) / 10;
  const top = ceiling ?? bottom + (Math.max(...values) - bottom || 1);
  const placed = points.map(([x, y]) => [(100 * x) / right, (100 * (top - y)) / (top - bottom)]);
  const path = placed.map((point) => point.map((value) => value.toFixed(2)).join(" ")).join("L");
  return (
    <figure class="curve" data-series={series} aria-label={title}>
      <figcaption>
        {title} <b>{last ? text(final ?? last[1]) : "–"}</b>
      </figcaption>
      <div class="axis" aria-hidden="true">
        <span>{last && text(top)}</span>
        <span>{last && text(bottom)}</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        <path class="marks" d={marks.map((x) => `M${(100 * x) / right} 0V100`).join("")} />
        {last && <path class="area" d={`M${placed[0][0]} 100L${path}V100z`} />}
        {last && <path class="line" d={`M${path}h0.01`} />}
      </svg>
      <small>
        {count(last?.[0] ?? 0)} {noun}
      </small>
    </figure>
  );
}
