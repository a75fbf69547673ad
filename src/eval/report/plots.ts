import { count, percent } from "../../base/format.js";
import { html, type Markup } from "../../base/markup.js";
import { range } from "../../base/statistics.js";
import type { QuestionScores } from "../metrics.js";

const BOX = { width: 440, height: 320, left: 68, right: 24, top: 14, bottom: 48 };

/** Both axes are shares, unless `nameAt` names the ticks of the level one. The upright one starts at `lowest`. */
function plot(
  description: string,
  titles: [string, string],
  lowest: number,
  draw: (at: (x: number, y: number) => [number, number]) => Markup,
  nameAt = (tick: number): string => `${20 * tick}%`,
): Markup {
  const { width, height, left, right, top, bottom } = BOX;
  const at = (x: number, y: number): [number, number] => [
    Math.round(10 * (left + x * (width - left - right))) / 10,
    Math.round(10 * (top + ((1 - y) / (1 - lowest)) * (height - top - bottom))) / 10,
  ];
  const ticks = range(6).map((tick) => {
    const level = lowest + (tick * (1 - lowest)) / 5;
    const [x, y] = at(tick / 5, level);
    return html`<path class="grid" d="M${left} ${y}H${width - right}"/>
<text x="${left - 8}" y="${y + 4}" text-anchor="end">${Math.round(100 * level)}%</text>
<text x="${x}" y="${height - bottom + 18}" text-anchor="middle">${nameAt(tick)}</text>`;
  });
  return html`<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${description}">${ticks}
<text x="${at(0.5, 1)[0]}" y="${height - 8}" text-anchor="middle">${titles[0]}</text>
<text transform="translate(14 ${(top + height - bottom) / 2}) rotate(-90)" text-anchor="middle">${titles[1]}</text>
${draw(at)}</svg>`;
}

export function reliabilityPlot({ reliability, rows }: QuestionScores): Markup {
  return plot("Accuracy against the model's own probability", ["probability of the answer", "right"], 0, (at) => {
    const dots = reliability.map((bin) => {
      const [x, y] = at(bin.probability, bin.accuracy);
      return html`<circle class="dot" cx="${x}" cy="${y}" r="${(2.5 + 10 * Math.sqrt(bin.rows / rows)).toFixed(1)}"><title>${count(bin.rows)} rows: said ${percent(bin.probability)}, right in ${percent(bin.accuracy)}</title></circle>`;
    });
    return html`<path class="guide" d="M${at(0, 0).join(" ")}L${at(1, 1).join(" ")}"/>${dots}`;
  });
}

export function historyPlot(points: readonly { name: string; share: number }[]): Markup {
  const draw = (at: (x: number, y: number) => [number, number]): Markup => {
    const positions = points.map(({ share }, index) => at(index / (points.length - 1 || 1), share));
    const dots = positions.map(
      ([x, y], index) =>
        html`<circle class="dot" cx="${x}" cy="${y}" r="3"><title>${points[index].name}: ${percent(points[index].share)}</title></circle>`,
    );
    return html`<polyline class="line" points="${positions.join(" ")}"/>${dots}`;
  };
  return plot(
    "The share of requests answered here",
    [`${points[0].name} to now, in UTC`, "answered here"],
    0,
    draw,
    () => "",
  );
}

export function coveragePlot({ coverage_curve, coverage, answered_accuracy }: QuestionScores): Markup {
  const worst = Math.min(answered_accuracy ?? 1, ...coverage_curve.map(({ accuracy }) => accuracy));
  const lowest = [0.95, 0.9, 0.8, 0.75, 0.5].find((floor) => floor < worst) ?? 0;
  return plot("Accuracy against the share of rows answered", ["rows answered, surest first", "right"], lowest, (at) => {
    const line = html`<polyline class="line" points="${coverage_curve.map((point) => at(point.coverage, point.accuracy).join()).join(" ")}"/>`;
    if (answered_accuracy === null) return line;
    const [x, y] = at(coverage, answered_accuracy);
    return html`${line}<circle class="mark" cx="${x}" cy="${y}" r="6"><title>This model: answers ${percent(coverage)}, right in ${percent(answered_accuracy)}</title></circle>`;
  });
}
