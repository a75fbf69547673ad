// Random plans, and what must hold of each. The tests run a few thousand, and bench/plans.mjs 100,000.
import { isDeepStrictEqual } from "node:util";
import { destination, fly, USUAL } from "./drone.mjs";

const ODD_NUMBERS = [0, -0, -1, -300, 1e-320, 1e-9, 1e5, 1e11, 1e308, -1e308, Number.NaN, Infinity, -Infinity];
const JUNK = [null, undefined, "10", true, [], {}, Number.NaN, -Infinity];
const MULTIROTORS = ["arducopter", "px4-multicopter"];
const HOMES = [
  [48.8566, 2.3522],
  [0, 0],
  [0, 179.9999],
  [-35.36, -179.999],
  [89.998, 40],
];

export function randomCase(random) {
  const between = (low, high) => low + (high - low) * random();
  const pick = (items) => items[Math.floor(items.length * random())];
  const sometimes = (chance, make) => (random() < chance ? make() : {});
  const oddness = pick([0, 0, 0.03, 0.15]);
  const number = (low, high) =>
    random() < oddness ? pick(ODD_NUMBERS) : pick([Math.round, Number])(between(low, high));
  const home = random() < 0.5 ? pick(HOMES) : [between(-85, 85), between(-180, 180)];
  const place = (reach) => destination(home, between(-reach, reach), between(-reach, reach));
  const star = (x, y, low, high) => {
    const corners = pick([4, 5, 9, 16]);
    return Array.from({ length: corners }, (_, corner) => {
      const [angle, far] = [(2 * Math.PI * corner) / corners, between(low, high)];
      return destination(home, x + far * Math.cos(angle), y + far * Math.sin(angle));
    });
  };
  const zone = () =>
    pick([
      () => ({ inclusion: false, center: place(350), radius_m: between(10, 100) }),
      () => ({ inclusion: false, polygon: star(between(-350, 350), between(-350, 350), 15, 140) }),
      () => ({ inclusion: true, center: place(100), radius_m: between(250, 600) }),
      () => ({ inclusion: true, polygon: star(0, 0, 120, 700) }),
    ])();
  const limits = {
    ...sometimes(0.5, () => ({ zones: Array.from({ length: pick([1, 2, 4]) }, zone) })),
    ...sometimes(0.3, () => ({ margin_m: between(0, 30) })),
    ...sometimes(0.2, () => ({
      max_alt_m: between(30, 200),
      min_alt_m: between(1, 20),
      max_speed_mps: between(2, 25),
    })),
    ...sometimes(0.2, () => ({ geofence_radius_m: between(100, 1000), min_battery_pct: between(0, 40) })),
    ...sometimes(0.2, () => ({ max_actions: pick([1, 2, 3, 12]) })),
    ...sometimes(0.15, () => ({ return_alt_m: between(10, 130) })),
    ...sometimes(0.15, () => ({ allow_hover: true })),
    ...sometimes(0.2, () => ({
      energy: { pct_per_min: between(1, 8), pct_per_km: between(0, 9), cruise_mps: between(2, 20) },
    })),
  };
  Object.assign(
    limits,
    sometimes(0.67, () => ({ vehicle: pick(MULTIROTORS) })),
    sometimes(0.5, () => ({ allow_failsafe_breach: true })),
  );
  const airborne = random() < 0.4;
  const [lat, lon] = airborne || random() < 0.2 ? place(pick([200, 200, 650])) : home;
  const telemetry = {
    ...{ lat, lon, home_lat: home[0], home_lon: home[1], airborne },
    alt_m: airborne ? pick([between(2, 110), between(2, 110), between(-10, 200)]) : pick([0, 0, between(-3, 8)]),
    battery_pct: pick([100, between(40, 100), between(40, 100), between(0, 45)]),
  };
  const takeoff = () => ({ action: "takeoff", alt_m: number(1, 135) });
  const move = () => ({ action: "move", dx_m: number(-280, 280), dy_m: number(-280, 280), dz_m: number(-30, 30) });
  const goto = () => {
    const [lat, lon] = random() < oddness ? [number(-100, 100), number(-200, 200)] : place(420);
    return { action: "goto", lat, lon, alt_m: number(1, 135) };
  };
  const plain = (...names) => ({ action: pick(names) });
  const ending = () => plain("land", "return_home", "return_home", "abort");
  const middles = [
    ...[move, move, move, goto, goto],
    () => ({ action: "hover", s: number(0, 200) }),
    () => ({ action: "set_speed", mps: number(0.5, 18) }),
    () => ({ action: "orbit", radius_m: number(5, 120), turns: number(0.6, 3) }),
    () => ({
      action: "survey_grid",
      w_m: number(20, 200),
      h_m: number(20, 200),
      spacing_m: number(15, 80),
      alt_m: number(1, 135),
    }),
    () => ({ action: "inspect", target_desc: "the mast", distance_m: number(1, 30) }),
    () => plain("take_photo", "start_video", "stop_video"),
  ];
  const stop = () =>
    pick([plain("end"), { action: "clarify", question: "Where?" }, { action: "refuse", reason: "No." }]);
  const any = () => pick([takeoff, ending, stop, pick(middles), pick(middles)])();
  const plan =
    random() < 0.2
      ? Array.from({ length: pick([0, 1, 2, 4, 6, 9]) }, any)
      : [
          ...(airborne ? [] : [takeoff()]),
          ...Array.from({ length: pick([0, 1, 2, 2, 3, 4, 6]) }, () => (random() < oddness ? any : pick(middles))()),
          ...(random() < 0.9 ? [ending()] : []),
          ...(random() < 0.15 ? [stop()] : []),
        ];
  const spoiled = random() < 0.05;
  if (spoiled) {
    const target = pick([telemetry, limits, ...plan]);
    if (random() < 0.5) target.colour = "red";
    else if (target === limits) limits[pick(Object.keys(USUAL))] = pick([null, "10", Number.NaN, -1, Infinity]);
    else if (target === telemetry) telemetry[pick(["lat", "alt_m", "home_lon", "battery_pct"])] = pick(JUNK);
    else target.action = pick(["fly", "constructor", ...JUNK]);
  }
  return { plan: { plan }, telemetry, limits, spoiled };
}

const isFiniteThroughout = (value) =>
  typeof value === "object" && value !== null
    ? Object.values(value).every(isFiniteThroughout)
    : typeof value !== "number" || Number.isFinite(value);

// The two geometries agree to well under a millimetre.
const TOLERANCE = 1e-3;
const least = (room) => Math.min(...Object.values(room));

/** The properties that fail for one case, and what kind of case it was. `api` is the module skycmd/plan. */
export function examine(api, { plan, telemetry, limits, spoiled }) {
  const failures = [];
  const must = (holds, property) => holds || failures.push(property);
  const before = structuredClone(plan);
  const result = api.validatePlan(plan, telemetry, limits);
  const { ok, verdict, violations, warnings, corrected, summary } = result;
  must(isDeepStrictEqual(plan, before), "the input is left alone");
  must(ok === (violations.length === 0) && ok === (verdict === "safe"), "2: ok means no violation");
  must(ok === isDeepStrictEqual(corrected, plan), "2: ok means unchanged");
  must(isFiniteThroughout(result), "4: every number is finite");
  for (const { code, index, value, limit, message } of violations) {
    const isPlaced = spoiled || (Number.isInteger(index) && index >= 0 && index < Math.max(1, plan.plan.length));
    must(/^[a-z_]+$/.test(code) && isPlaced && value !== null && limit !== null, "5: code, index, value and limit");
    must(!/undefined|\[object/.test(message), "5: a message in words");
  }
  const isUnchecked = verdict === "unchecked" && violations.some(({ code }) => code !== "failsafe_return");
  must(spoiled === (corrected === null) && spoiled === isUnchecked, "only bad input or a failsafe is unchecked");
  if (!corrected) return { failures, kind: "bad input" };

  const again = api.validatePlan(corrected, telemetry, limits);
  must(again.ok && isDeepStrictEqual(again.corrected, corrected), "1: a corrected plan is ok");

  const start = fly([], telemetry, limits).room;
  const flight = fly(corrected.plan, telemetry, limits);
  const validStart = least(start) >= 0;
  must(!flight.fault, `3: it can be flown (${flight.fault})`);
  must(
    !flight.airborne || (limits.allow_hover && warnings.some(({ code }) => code === "ends_in_hover")),
    "3: it lands",
  );
  must(Math.abs(flight.seconds - summary.duration_s) < 0.05, "3: it takes the time that was said");
  for (const [name, room] of Object.entries(flight.room)) {
    // From a start that breaks a limit, a plan can only be asked not to make it worse.
    if (name !== "reserve" || start.reserve >= 0) must(room >= Math.min(0, start[name]) - TOLERANCE, `3: ${name}`);
  }
  if (validStart && flight.seconds > 0) {
    must(flight.battery >= (limits.min_battery_pct ?? 25) - TOLERANCE, "3: the reserve is left");
  }

  const asked = fly(plan.plan, telemetry, limits);
  // The simulator samples, and sees only an orbit's rim, so it vouches only for a plan with room to spare.
  // Nor does it fly a failsafe.
  const hasFailsafe = limits.vehicle && !limits.allow_failsafe_breach;
  const blind = limits.zones && (hasFailsafe || plan.plan.some(({ action }) => action === "orbit"));
  if (!asked.fault && !asked.airborne && !blind && least(asked.room) > 2.1) must(ok, "a sound plan is approved");
  if (!asked.fault) {
    const places = [[0, 0], ...fly([{ action: "end" }], telemetry, limits).stops, ...asked.stops];
    const wasAsked = ([x, y]) => places.some(([east, north]) => Math.hypot(x - east, y - north) < TOLERANCE);
    must(flight.stops.every(wasAsked), "it goes only where it was asked, or home");
  }

  // PX4 flies no faster than 12 m/s, so above that it may need more of the battery than the plan does.
  const speeds = [limits.energy?.cruise_mps ?? 0, ...corrected.plan.map(({ mps = 0 }) => mps)];
  const isTooFast = limits.vehicle !== "arducopter" && Math.max(...speeds) > 12;
  let mission;
  try {
    mission = api.toMission(corrected, telemetry, limits);
  } catch ({ message }) {
    const wasWarned = !limits.vehicle && warnings.some(({ code }) => code === "failsafe_return");
    const isExplained = message.includes("failsafe") ? wasWarned : isTooFast && message.includes("battery");
    must(isExplained, `it becomes a mission (${message})`);
    return { failures, kind: "no mission", codes: violations.map(({ code }) => code) };
  }
  // An orbit is written as a polygon, and a tight corner as a stop of one second.
  const orbits = corrected.plan.filter(({ action }) => action === "orbit");
  const rounding = orbits.reduce(
    (sum, { radius_m }) => sum + (radius_m < 2 ? Infinity : 0.003 * summary.duration_s),
    0,
  );
  const stops = mission.items.filter(({ command, params }) => command === 16 && params[0] === 1).length;
  for (const format of ["plan", "waypoints"]) {
    const text = api.writeMission(mission, format);
    // A .plan names its own vehicle.
    for (const vehicle of format === "plan" || limits.vehicle ? [limits.vehicle] : MULTIROTORS) {
      const named = { ...limits, vehicle };
      const readBack = api.validateMission(text, telemetry, named);
      // In a file, a home at 0, 0 means that none is set.
      const { airborne, alt_m, lat, home_lat, home_lon } = telemetry;
      const isAtHome = !airborne && alt_m === 0 && lat === home_lat && home_lon !== 0;
      must(!isAtHome || api.validateMission(text, undefined, named).ok, `it is safe from home as ${format}`);
      must(readBack.ok, `it reads back as safe from ${format}`);
      must(!readBack.warnings.some(({ code }) => code === "refused"), `the vehicle takes all of the ${format}`);
      const longer = readBack.summary.duration_s - summary.duration_s;
      must(longer > -0.05 - rounding && (isTooFast || longer < 0.05 + stops), `it is the same flight in ${format}`);
    }
  }
  return {
    failures,
    kind: !validStart ? "bad start" : ok ? "approved" : "corrected",
    codes: violations.map(({ code }) => code),
  };
}
