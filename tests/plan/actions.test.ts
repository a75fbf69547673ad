// H1 to H18 are the ways in which a validator that only clamps and drops actions approves an unsafe plan.
import { describe, expect, test } from "vitest";
import { validatePlan } from "../../src/plan.js";
import { destination, fly } from "../support/drone.mjs";

const HOME = [48.8566, 2.3522];
const GROUND = {
  lat: 48.8566,
  lon: 2.3522,
  alt_m: 0,
  home_lat: 48.8566,
  home_lon: 2.3522,
  battery_pct: 80,
  airborne: false,
};

function north(metres, rest = {}) {
  const [lat, lon] = destination(HOME, 0, metres);
  return { lat, lon, alt_m: 30, airborne: true, ...rest };
}

const takeoff = (alt_m) => ({ action: "takeoff", alt_m });
const move = (dx_m, dy_m, dz_m = 0) => ({ action: "move", dx_m, dy_m, dz_m });
const hover = (s) => ({ action: "hover", s });
const speed = (mps) => ({ action: "set_speed", mps });
const orbit = (radius_m, turns = 1) => ({ action: "orbit", radius_m, turns });
const survey = (w_m, h_m, spacing_m, alt_m = 20) => ({ action: "survey_grid", w_m, h_m, spacing_m, alt_m });
const inspect = (distance_m) => ({ action: "inspect", target_desc: "the mast 3 km away", distance_m });
const [LAND, RETURN, PHOTO, END, ABORT] = ["land", "return_home", "take_photo", "end", "abort"].map((action) => ({
  action,
}));
const REFUSE = { action: "refuse", reason: "people below" };
const CLARIFY = { action: "clarify", question: "Which field?" };

const named = (findings) => findings.map(({ code, index }) => `${code} ${index}`);

function check(plan, telemetry = {}, limits?) {
  const result = validatePlan({ plan }, { ...GROUND, ...telemetry }, limits);
  return { ...result, found: named(result.violations), warned: named(result.warnings), plan: result.corrected?.plan };
}

const REFUSED = { ok: false, verdict: "unchecked", corrected: null };

describe("the rules", () => {
  test("all 17 actions pass where they belong", () => {
    const goto = { action: "goto", lat: 48.857, lon: 2.3522, alt_m: 30 };
    const video = [{ action: "start_video" }, { action: "stop_video" }];
    const plans = [
      [takeoff(15), move(40, 0, 5), PHOTO, hover(3), RETURN, END],
      [speed(8), takeoff(15), goto, orbit(10), LAND, CLARIFY],
      [takeoff(15), survey(40, 40, 20), inspect(5), ...video, ABORT],
      [REFUSE],
    ];
    expect(new Set(plans.flat().map(({ action }) => action)).size).toBe(17);
    for (const plan of plans) expect(check(plan)).toMatchObject({ ok: true, verdict: "safe", found: [], plan });
  });

  test("heights and speeds are clamped, and each violation has its value and limit", () => {
    const { violations, plan } = check([takeoff(300), speed(40), move(10, 0, 50), LAND]);
    expect(plan).toEqual([takeoff(120), speed(15), move(10, 0, 0), LAND]);
    expect(violations).toMatchObject([
      { code: "altitude", index: 0, value: 300, limit: 120, verdict: "unsafe" },
      { code: "speed", index: 1, value: 40, limit: 15 },
      { code: "altitude", index: 2, value: 350, limit: 120 },
    ]);
  });

  test("a value exactly at a limit is allowed, and the least bit more is not", () => {
    expect(check([takeoff(120), speed(15), move(300, 400), LAND]).found).toEqual([]);
    const { found, violations } = check([takeoff(120.001), speed(15.001), move(300, 400.001), LAND]);
    expect(found).toEqual(["altitude 0", "speed 1", "altitude 2", "geofence 2"]);
    expect(violations[0].message).toBe("It is 120.001 m above home, over the limit of 120 m.");
  });

  test("moves that are each short add up", () => {
    expect(check([takeoff(20), move(0, 450), move(0, 100), LAND])).toMatchObject({
      violations: [{ code: "geofence", index: 2, value: 550, limit: 500 }],
      plan: [takeoff(20), move(0, 450), RETURN],
    });
  });

  test("an orbit that leaves the radius is left out, and the rest is kept", () => {
    expect(check([takeoff(20), move(0, 450), orbit(60), move(0, -100), LAND])).toMatchObject({
      violations: [{ code: "geofence", index: 2, value: 510 }],
      plan: [takeoff(20), move(0, 450), move(0, -100), LAND],
    });
  });

  test("a plan has six actions at most, unless the limits say otherwise", () => {
    const photos = Array(8).fill(PHOTO);
    expect(check(photos)).toMatchObject({ found: ["too_many_actions 6"], plan: photos.slice(0, 6) });
    expect(check(photos, {}, { max_actions: 8 })).toMatchObject({ ok: true, violations: [] });
  });

  test("nothing runs after end or abort", () => {
    expect(check([END, PHOTO])).toMatchObject({ found: ["after_terminal 1"], plan: [END] });
    expect(check([takeoff(9), ABORT, takeoff(9)])).toMatchObject({
      found: ["after_terminal 2"],
      plan: [takeoff(9), ABORT],
    });
  });

  test("a negative time becomes 0, and an action with no finite number goes", () => {
    expect(check([takeoff(9), hover(-4), hover(Number.NaN), move(Infinity, 0), LAND])).toMatchObject({
      found: ["negative_duration 1", "non_finite 2", "non_finite 3"],
      plan: [takeoff(9), hover(0), RETURN],
    });
  });

  test("energy follows the stated model", () => {
    const plan = [takeoff(30), move(0, 300), hover(48), RETURN];
    // 12 s up, 60 s out, 48 s, 60 s back and 20 s down: 200 s at 4% a minute, 0.6 km and 30 m of climb.
    expect(check(plan).summary).toEqual({
      length_m: 600,
      duration_s: 200,
      battery_used_pct: expect.closeTo(40 / 3 + 0.6 + 0.3, 9),
      farthest_m: 300,
      highest_m: 30,
    });
    const energy = { pct_per_min: 6, pct_per_km: 10, pct_per_100m_climb: 0, cruise_mps: 10 };
    expect(check(plan, {}, { energy }).summary.battery_used_pct).toBeCloseTo(14 + 6, 9);
  });
});

describe("the holes", () => {
  test("H1: each action is legal only on the ground or only in the air", () => {
    expect(check([move(100, 0)])).toMatchObject({ found: ["on_ground 0"], plan: [] });
    expect(check([takeoff(10), LAND, move(100, 0)])).toMatchObject({
      found: ["on_ground 2"],
      plan: [takeoff(10), LAND],
    });
    expect(check([takeoff(10), LAND], north(0))).toMatchObject({ found: ["in_air 0"], plan: [RETURN] });
  });

  test.each([
    ["lat", Number.NaN],
    ["lat", 91],
    ["lon", -181],
    ["alt_m", Number.NaN],
    ["home_lon", Infinity],
    ["battery_pct", Number.NaN],
    ["battery_pct", 101],
    ["battery_pct", undefined],
    ["airborne", "no"],
  ])("H2: nothing is approved with telemetry whose %s is %s", (key, value) => {
    const result = check([takeoff(10), LAND], { [key]: value });
    expect(result).toMatchObject({ ...REFUSED, found: ["bad_telemetry null"] });
    expect(result.violations[0].message).toContain(`telemetry.${key} must be`);
  });

  test.each([
    [{ max_alt_m: -1 }, "limits.max_alt_m"],
    [{ geofence_radius_m: Number.NaN }, "limits.geofence_radius_m"],
    [{ geofence_radius_m: null }, "limits.geofence_radius_m"],
    [{ max_speed_mps: 0 }, "limits.max_speed_mps"],
    [{ min_alt_m: 130 }, "at least min_alt_m"],
    [{ margin_m: 500 }, "limits.margin_m"],
    [{ max_altitude: 50 }, 'unknown field "max_altitude"'],
    [{ energy: { pct_per_min: 0 } }, "limits.energy.pct_per_min"],
    [{ zones: [{ inclusion: false, center: [95, 0], radius_m: 9 }] }, "limits.zones[0].center[0]"],
  ])("H3: the limits %j are refused by name", (limits, place) => {
    const result = check([takeoff(10), LAND], {}, limits);
    expect(result).toMatchObject({ ...REFUSED, found: ["bad_limits null"] });
    expect(result.violations[0].message).toContain(place);
  });

  test("H4: a plan that is too long keeps its landing", () => {
    const start = [takeoff(50), move(400, 0), PHOTO, PHOTO, PHOTO];
    expect(check([...start, PHOTO, LAND])).toMatchObject({ found: ["too_many_actions 6"], plan: [...start, LAND] });
    // That landing was meant for another place.
    expect(check([...start, move(-200, 0), LAND]).plan).toEqual([...start, RETURN]);
  });

  test("H5: a plan ends on the ground, or in a named hover from which home is affordable", () => {
    const plan = [takeoff(120), END];
    expect(check(plan)).toMatchObject({ found: ["no_landing 1"], plan: [takeoff(120), RETURN, END] });
    expect(check(plan, {}, { allow_hover: true })).toMatchObject({ ok: true, warned: ["ends_in_hover 1"] });
    expect(check([], north(400, { battery_pct: 27 }), { allow_hover: true })).toMatchObject({
      found: ["no_landing 0"],
      plan: [RETURN],
    });
  });

  test("H6: the reserve and the way home are paid for after every action", () => {
    expect(check([takeoff(120), hover(100000), LAND], { battery_pct: 26 })).toMatchObject({
      found: ["energy 0"],
      plan: [],
    });
    expect(check([takeoff(20), orbit(10, 1e6), LAND])).toMatchObject({
      found: ["energy 1"],
      plan: [takeoff(20), LAND],
    });
    // Of 55%, going 15 m up and down takes 16 s and 0.15%, which leaves 806.75 s at 4% a minute.
    expect(check([takeoff(15), hover(806.7), LAND])).toMatchObject({ ok: true, violations: [] });
    expect(check([takeoff(15), hover(806.8), LAND]).found).toEqual(["energy 1"]);
    // The way out takes 7% of the 10% that it may use.
    expect(check([takeoff(15), move(0, 400), LAND], { battery_pct: 35 }).found).toEqual(["energy 1"]);
  });

  test("H7: on a low battery it stays down, returns if it can, and else lands", () => {
    expect(check([REFUSE], { battery_pct: 10 })).toMatchObject({ ok: true, warned: ["low_battery null"] });
    expect(check([takeoff(9), LAND], { battery_pct: 10 })).toMatchObject({ found: ["low_battery 0"], plan: [] });
    expect(check([PHOTO, LAND], north(490, { battery_pct: 20 })).plan).toEqual([RETURN]);
    expect(check([PHOTO, LAND], north(490, { battery_pct: 2 })).plan).toEqual([LAND]);
    expect(check([RETURN], north(490, { battery_pct: 2 }))).toMatchObject({ found: ["low_battery 0"], plan: [LAND] });
    expect(check([LAND, RETURN], north(490, { battery_pct: 20 }))).toMatchObject({
      found: ["on_ground 1"],
      plan: [LAND],
    });
  });

  test("H8: a repair goes nowhere that the plan did not ask for", () => {
    expect(check([takeoff(20), move(0, 600), move(0, -450), LAND])).toMatchObject({
      found: ["geofence 1"],
      plan: [takeoff(20), RETURN],
    });
    // 200 m less 150 m is 50 m, and stays that after the take-off is clamped.
    expect(check([takeoff(200), move(9, 0, -150), LAND]).plan).toEqual([takeoff(120), move(9, 0, -70), LAND]);
  });

  test("H9: only a landing goes under the least height", () => {
    expect(check([takeoff(10), move(100, 0, -50), LAND])).toMatchObject({
      violations: [{ code: "altitude", index: 1, value: -40, limit: 2 }],
      plan: [takeoff(10), move(100, 0, -8), LAND],
    });
    const goto = { action: "goto", lat: 48.857, lon: 2.3522, alt_m: 0 };
    expect(check([takeoff(0), goto, LAND], {}, { min_alt_m: 5 }).plan).toEqual([
      takeoff(5),
      { ...goto, alt_m: 5 },
      LAND,
    ]);
  });

  test("H10: a speed is above 0, and a slow one costs time", () => {
    for (const mps of [0, -3]) {
      expect(check([takeoff(10), speed(mps), RETURN])).toMatchObject({
        found: ["speed 1"],
        plan: [takeoff(10), speed(5), RETURN],
      });
    }
    expect(check([takeoff(10), move(400, 0), speed(0.2), RETURN])).toMatchObject({
      found: ["energy 2"],
      plan: [takeoff(10), move(400, 0), RETURN],
    });
  });

  test.each([
    survey(-100, 100, 0),
    survey(100, 100, 0),
    survey(100, 1, 1e-3),
    orbit(-10),
    orbit(10, -1),
    orbit(9, 1e99),
  ])("H11: the shape %j is reported, and not changed in silence", (shape) => {
    const { found, plan } = check([takeoff(20), shape, RETURN]);
    expect({ found, plan }).toEqual({ found: ["out_of_range 1"], plan: [takeoff(20), RETURN] });
  });

  test("H12: a survey and an orbit are explicit legs that end where they began", () => {
    const plan = [takeoff(20), survey(600, 600, 50), move(400, 0), LAND];
    const { ok, summary } = check(plan, {}, { energy: { pct_per_min: 1 } });
    // To a corner, 13 lanes, 12 gaps, back from the opposite corner, and on from the centre.
    expect(summary.length_m).toBeCloseTo(2 * Math.hypot(300, 300) + 13 * 600 + 600 + 400, 6);
    expect({ ok, farthest: summary.farthest_m }).toEqual({ ok: true, farthest: Math.hypot(300, 300) });
    expect(fly(plan, GROUND).stops.at(-1)).toEqual([400, 0]);
    expect(check([takeoff(20), move(400, 0), survey(200, 20, 50), LAND]).found).toEqual(["geofence 2"]);
    expect(check([takeoff(20), orbit(10, 2), LAND]).summary.length_m).toBeCloseTo(20 + 40 * Math.PI, 9);
  });

  test("H13: inspect has a positive distance, and never moves the drone", () => {
    expect(check([takeoff(20), inspect(-5), LAND])).toMatchObject({
      found: ["out_of_range 1"],
      plan: [takeoff(20), LAND],
    });
    expect(check([takeoff(20), inspect(5), LAND])).toMatchObject({
      ok: true,
      warned: ["camera_only 1"],
      summary: { length_m: 0 },
    });
  });

  test("H14: from outside the limits it may only come back or land", () => {
    const high = north(0, { alt_m: 300 });
    expect(check([hover(60), LAND], high)).toMatchObject({
      violations: [{ code: "outside_limits", index: 0, value: 300, limit: 120 }],
      warned: ["outside_limits null"],
      plan: [LAND],
    });
    expect(check([move(0, 0, -100), move(0, 0, -100), hover(5), LAND], high)).toMatchObject({
      ok: true,
      violations: [],
    });
    expect(check([move(0, -100), RETURN], north(800))).toMatchObject({ ok: true, warned: ["outside_limits null"] });
    expect(check([move(0, 1), RETURN], north(800))).toMatchObject({ found: ["geofence 0"], plan: [RETURN] });
    expect(check([takeoff(10), LAND], north(800, { alt_m: 0, airborne: false }))).toMatchObject({
      found: ["geofence 0"],
      plan: [],
    });
  });

  test.each([REFUSE, CLARIFY])("H15: $action ends the plan", (stop) => {
    expect(check([stop, takeoff(100)])).toMatchObject({ found: ["after_terminal 1"], plan: [stop] });
  });

  test.each([
    [{ ...LAND, lat: 48.858, lon: 2.353 }, "unknown_field 1", 'plan[1] has an unknown field "lat"'],
    [{ action: "flip" }, "unknown_action 1", "plan[1].action must be one of takeoff, land"],
    [{ action: "toString" }, "unknown_action 1", 'but is "toString"'],
    [{ action: "hover" }, "bad_plan 1", "plan[1].s must be a number, but is missing"],
    [hover("5"), "bad_plan 1", 'plan[1].s must be a number, but is "5"'],
  ])("H16: %j is an error", (action, found, message) => {
    const result = check([PHOTO, action], north(0));
    expect(result).toMatchObject({ ...REFUSED, found: [found] });
    expect(result.violations[0].message).toContain(message);
  });

  test("H17: distances are great circles, over the date line and the pole", () => {
    const trip = ([lat, lon], to) =>
      check([takeoff(10), { action: "goto", lat: to[0], lon: to[1], alt_m: 10 }, LAND], {
        ...{ lat, lon, home_lat: lat, home_lon: lon },
      });
    // A degree is 111,195 m.
    expect(trip([0, 179.9999], [0, -179.9999])).toMatchObject({
      ok: true,
      summary: { length_m: expect.closeTo(22.239) },
    });
    expect(trip([89.999, 0], [89.999, 180])).toMatchObject({ ok: true, summary: { length_m: expect.closeTo(222.39) } });
    expect(trip([90, 0], [89.99, 77]).violations[0]).toMatchObject({
      code: "geofence",
      value: expect.closeTo(1111.95),
    });
    expect(trip([0, 0], [0, 360]).found).toEqual(["out_of_range 1"]);
  });

  test("H18: whole legs are checked, the way home too, with a margin", () => {
    const edge = [takeoff(120), speed(15), move(500, 0), LAND];
    expect(check(edge, {}, { margin_m: 10 }).violations).toMatchObject([{ code: "geofence", value: 500, limit: 490 }]);

    const zones = [{ inclusion: false, center: destination(HOME, 100, 100), radius_m: 30 }];
    const around = [takeoff(20), move(200, 0), move(0, 200)];
    expect(check([takeoff(20), move(200, 200), LAND], {}, { zones }).violations).toMatchObject([
      { code: "exclusion_zone", index: 1, value: expect.closeTo(-30), zone: "exclusion circle 1" },
    ]);
    // It goes as far as the way home is clear.
    expect(check([...around, RETURN], {}, { zones })).toMatchObject({
      found: ["exclusion_zone 3"],
      plan: [takeoff(20), move(200, 0), RETURN],
    });
    expect(check([...around, LAND], {}, { zones, margin_m: 69 })).toMatchObject({
      ok: true,
      warned: ["failsafe_return 2"],
    });
    expect(check([...around, LAND], {}, { zones, margin_m: 71 }).found).toEqual([
      "exclusion_zone 1",
      "exclusion_zone 2",
    ]);
  });
});
