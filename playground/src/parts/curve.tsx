import type { JSX } from "preact";

interface CurveProps {
  title: string;
  /** Examples seen, and the value then. */
  points: readonly (readonly [number, number])[];
  digits: number;
  series: number;
}

const thousands = (value: number): string => `${Math.round(value / 1000)}k`;

export function Curve({ title, points, digits, series }: CurveProps): JSX.Element {
  const last = points.at(-1);
  const right = Math.max(last?.[0] ?? 0, 1);
  const top = Math.max(...points.map(([, value]) => value), 0) || 1;
  const placed = points.map(([x, y]) => [(100 * x) / right, 100 - (100 * y) / top]);
  const path = placed.map((point) => point.map((value) => value.toFixed(2)).join(" ")).join("L");
  return (
    <figure class="curve" data-series={series} aria-label={title}>
      <figcaption>
        {title} <b>{last ? last[1].toFixed(digits) : "–"}</b>
      </figcaption>
      <div class="axis" aria-hidden="true">
        <span>{last && top.toFixed(digits)}</span>
        <span>0</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        {last && <path class="area" d={`M${placed[0][0]} 100L${path}V100z`} />}
        {last && <path class="line" d={`M${path}`} />}
      </svg>
      <small>{last ? `${thousands(last[0])} examples` : "examples"}</small>
    </figure>
  );
}
