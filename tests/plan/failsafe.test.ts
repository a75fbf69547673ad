// Where a failsafe goes: AP_Rally::calc_best_rally_or_home_location in ArduPilot, and RTL::findRtlDestination in PX4.
import { expect, test } from "vitest";
import { createRandom, uniform } from "../../src/base/random.js";
import { readMission, toMission, validateMission, validatePlan, writeMission } from "../../src/plan.js";
import { at, command, HOME, place, takeoff, waypoint, waypoints } from "../support/missions.mjs";

const ROOMY = { geofence_radius_m: 9000, max_speed_mps: 25, max_alt_m: 150, energy: { pct_per_min: 0.1 } };
const LAND = place(21, 0, 0, 0);
const rallyAt = (east, north, alt_m = 30) => ({ position: at(east, north), alt_m, frame: 3 });
const zone = (east, north, radius_m = 1) => ({ inclusion: false, center: at(east, north), radius_m });
const messages = (vehicle, items, limits) =>
  validateMission(waypoints(items), {}, { ...ROOMY, vehicle, ...limits }).violations.map(({ message }) => message);
const failsafe = (words) => [expect.stringMatching(new RegExp(`^A failsafe return.*${words}`))];

test.each([
  ["arducopter", 300, true],
  ["px4-multicopter", Infinity, true],
  ["px4-vtol", Infinity, true],
  ["arduplane", 5000, false],
  ["quadplane", 5000, false],
  ["px4-plane", Infinity, false],
])("%s is never safe with a zone on the way that it would take from some point", (vehicle, within, homeCompetes) => {
  const random = createRandom(1);
  const size = Math.min(within, 1500);
  const somewhere = () => [uniform(random, -size, size), uniform(random, -size, size)];
  const along = (a, b, share) => a.map((start, axis) => start + share * (b[axis] - start));
  let diverted = 0;
  for (let trial = 0; trial < 150; trial++) {
    const [turn, ...points] = Array.from({ length: 5 }, somewhere);
    const lost = along([0, 0], turn, random());
    const far = ([east, north]) => Math.hypot(east - lost[0], north - lost[1]);
    const [goal] = points.toSorted((a, b) => far(a) - far(b));
    if (far(goal) > within || (homeCompetes && far(goal) > far([0, 0]))) continue;
    const limits = { rally: points.map((point) => rallyAt(...point)), zones: [zone(...along(lost, goal, random()))] };
    const found = messages(vehicle, [takeoff(), waypoint(...turn), LAND], limits);
    expect(found).not.toEqual([]);
    diverted += Number(found.length === 1 && found[0].includes("to a rally point"));
  }
  expect(diverted).toBeGreaterThan(40);
});

test("only the part of a leg from which a rally point is taken counts", () => {
  const trip = [takeoff(), waypoint(1000, 0), LAND];
  const found = (vehicle, east, ...more) =>
    messages(vehicle, trip, { rally: [rallyAt(1000, 200), ...more], zones: [zone(east, 20)] });
  // ArduCopter takes it from 1000 − √(300² − 200²) = 776 m on, and PX4 from 520 m on, where home is as far.
  expect([found("arducopter", 850), found("arducopter", 750)]).toEqual([failsafe("rally point"), []]);
  expect([found("px4-multicopter", 600), found("px4-multicopter", 500)]).toEqual([failsafe("rally point"), []]);
  expect(found("px4-multicopter", 600, rallyAt(600, -50))).toEqual([]);
});

test("a rally point must be within the radius and the heights, and leave a wing room to circle", () => {
  const found = (vehicle, point, limits?) =>
    messages(vehicle, [takeoff(), waypoint(400, 0), LAND], { rally: [point], ...limits });
  expect(found("arducopter", rallyAt(600, 0), { geofence_radius_m: 500 })).toEqual(failsafe("the radius"));
  expect(found("arducopter", rallyAt(600, 0, 151))).toEqual(failsafe("height"));
  expect(found("arducopter", { ...rallyAt(600, 0), frame: 10 })).toEqual(failsafe("height"));
  expect(found("arducopter", rallyAt(600, 0, 151), { allow_failsafe_breach: true })).toEqual([]);
  const zones = [zone(2060, 0)];
  expect(found("px4-multicopter", rallyAt(2000, 0), { zones })).toEqual([]);
  expect(found("arduplane", rallyAt(2000, 0), { zones })).toEqual(failsafe("exclusion circle 1"));
});

test("the file's rally points and the limits' do not hide each other, as the vehicle may hold either", () => {
  const text = waypoints([takeoff(), waypoint(1000, 0), LAND, place(5100, 1000, 200, 30)]);
  const limits = { ...ROOMY, vehicle: "arducopter", zones: [zone(1000, 100)], rally: [rallyAt(900, 0)] };
  expect(validateMission(text, {}, limits).violations).toMatchObject([{ code: "failsafe_return", index: 2 }]);
});

test("a wing of PX4's heads for the start of the mission's landing", () => {
  const items = [takeoff(), waypoint(2000, 4000), waypoint(2000, 0), command(189), waypoint(0, 2000), LAND];
  // The zone is on the line from the first waypoint to the third, and on none that leads home.
  const limits = { zones: [zone(1000, 3000)] };
  expect(messages("px4-plane", items, limits)).toEqual(failsafe("the mission's landing"));
  expect(messages("arduplane", items, limits)).toEqual([]);
});

test("a command plan is cut before a leg whose failsafe is not clear, and its mission holds the rally points", () => {
  const [lat, lon] = HOME;
  const telemetry = { lat, lon, alt_m: 0, home_lat: lat, home_lon: lon, battery_pct: 90, airborne: false };
  const [up, back] = [{ action: "takeoff", alt_m: 20 }, { action: "return_home" }];
  const plan = [up, { action: "move", dx_m: 400, dy_m: 0, dz_m: 0 }, back];
  const limits = { rally: [rallyAt(400, 200)], zones: [zone(400, 100, 40)] };
  expect(validatePlan(plan, telemetry, { ...limits, vehicle: "arducopter" })).toMatchObject({
    verdict: "unchecked",
    corrected: { plan: [up, back] },
  });
  expect(validatePlan(plan, telemetry, limits).warnings).toMatchObject([{ code: "failsafe_return", index: 1 }]);
  expect(() => toMission(plan, telemetry, limits)).toThrow("to a rally point");
  expect(readMission(writeMission(toMission([up, back], telemetry, limits))).rally).toEqual(limits.rally);
});
