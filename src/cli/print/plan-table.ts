import { count } from "../../base/format.js";
import { printable } from "../../node/streams.js";
import type { Plan } from "../../plan/actions/actions.js";
import type { FlightSummary } from "../../plan/energy.js";
import { type Finding, metres, rounded } from "../../plan/findings.js";
import type { Result } from "../../plan/review.js";
import { formatTable } from "./output.js";

function cell(value: Finding["value"], other?: Finding["value"]): string {
  return String(typeof value === "number" ? rounded(value, typeof other === "number" ? other : 0) : (value ?? "-"));
}

function formatSummary({ length_m, duration_s, farthest_m, highest_m, battery_used_pct }: FlightSummary): string {
  return [
    `${count(Math.round(length_m))} m in ${duration_s < 120 ? `${Math.round(duration_s)} s` : `${rounded(duration_s / 60)} min`}`,
    `${rounded(battery_used_pct)}% of a battery`,
    `farthest ${metres(farthest_m)}`,
    `highest ${highest_m === null ? "unknown" : metres(highest_m)}`,
  ].join(", ");
}

export function formatResult(name: string, result: Result<Plan>, unit: string): string {
  const { verdict, violations, warnings, corrected, summary, vehicles = [] } = result;
  const rows = [...violations, ...warnings.map((warning) => ({ ...warning, verdict: "warning" }))].map((found) => [
    found.verdict,
    cell(found.index),
    found.code,
    cell(found.value, found.limit),
    cell(found.limit, found.value),
    found.message,
  ]);
  const parts = [`${printable(name)}: ${verdict}\n`];
  if (rows.length > 0) parts.push(formatTable([["", unit, "code", "value", "limit", ""], ...rows]));
  if (corrected && !result.ok) {
    const actions = corrected.plan.map((action) => `  ${printable(JSON.stringify(action))}\n`);
    parts.push(actions.length > 0 ? `Corrected:\n${actions.join("")}` : "Corrected: stay on the ground.\n");
  }
  const lines = vehicles.length > 1 ? [`Checked for ${vehicles.join(", ")}.\n`] : [];
  if (summary && summary.duration_s > 0) {
    const flight = corrected && !result.ok ? "Corrected flight" : "Flight";
    lines.push(`${flight}${vehicles.length > 0 ? ` on ${vehicles[0]}` : ""}: ${formatSummary(summary)}.\n`);
  }
  if (lines.length > 0) parts.push(lines.join(""));
  return parts.join("\n");
}
