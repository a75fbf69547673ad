// Small missions whose straight legs keep every limit, while the vehicle does not. vehicles.test.ts cites the sources.
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readFence } from "../../src/plan/mission/fence-file.js";
import { validateMission } from "../../src/plan.js";

const pathOf = (name) => new URL(`../fixtures/missions/${name}`, import.meta.url);
const read = (name) => readFileSync(pathOf(name), "utf8");
const json = (name) => (existsSync(pathOf(name)) ? JSON.parse(read(name)) : {});
const about = (value) => expect.closeTo(value, 0);
const fence = { zones: readFence(read("fence-with-home-circle.waypoints")).zones };

test.each([
  ["battery-over.waypoints", "arducopter", {}, { code: "energy" }, 283],
  ["cut.waypoints", "arducopter", {}, { code: "no_landing" }],
  ["px4-rally-height.plan", undefined, {}, { code: "altitude", value: 140 }],
  ["px4-acceptance-radius.plan", undefined, {}, { code: "no_path", index: 2, zone: "exclusion circle 1" }],
  ["plane-text-loiter.waypoints", "arduplane", {}, { code: "exclusion_zone", index: 2, value: about(-54.4) }],
  ["plane-far-rally.plan", undefined, { allow_hover: true }, { code: "geofence", value: about(1564) }],
  ["plane-rtl-never-lands.plan", undefined, {}, { code: "no_landing", index: 3 }],
  ["plane-rtl-never-lands.plan", undefined, { allow_hover: true }, { code: "exclusion_zone", index: 3 }],
  ["quadplane-amsl-takeoff.plan", undefined, {}, { code: "altitude", value: 530 }],
  ["nested-jumps.waypoints", "arducopter", { battery_pct: 70 }, { code: "energy" }, 51],
  ["speed-reset.waypoints", "arducopter", { battery_pct: 90 }, { code: "energy" }, 123],
  ["loiter-to-alt-zero.waypoints", "arducopter", {}, { code: "altitude", index: 3, value: 0 }],
  ["jump-after-deleted-row.waypoints", "arducopter", {}, { code: "exclusion_zone", index: 4 }],
  ["no-home-row.waypoints", "arducopter", {}, { code: "exclusion_zone", index: 1 }],
  ["fence-mission.waypoints", "arducopter", fence, { code: "inclusion_zone", value: about(-200) }],
])("%s is not safe", (file, vehicle, more, violation, battery?) => {
  const name = file.split(".")[0];
  const [telemetry, limits] = [json(`${name}.telemetry.json`), { ...json(`${name}.limits.json`), ...more }];
  expect(validateMission(read(file), telemetry, limits).ok).toBe(false);
  const { violations, summary } = validateMission(read(file), telemetry, { ...limits, vehicle });
  expect(violations).toContainEqual(expect.objectContaining(violation));
  if (battery) expect(summary.battery_used_pct).toEqual(about(battery));
});
