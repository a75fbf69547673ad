import { describe, expect, test } from "vitest";
import { drawMap, readMission, toMission, validateMission, writeMission } from "../../src/plan.js";
import {
  at,
  box,
  circle,
  command,
  HOME,
  HOME_AMSL,
  jump,
  place,
  polygon,
  qgcPlan,
  RETURN,
  survey,
  takeoff,
  waypoint,
  waypoints,
} from "../support/missions.mjs";

const named = (findings) => findings.map(({ code, index }) => `${code} ${index}`);

function check(text, telemetry?, limits?) {
  // A text file names no vehicle.
  const vehicle = text.includes("QGC WPL") ? { vehicle: "arducopter" } : {};
  const result = validateMission(text, telemetry, { ...vehicle, ...limits });
  const warnings = result.warnings.filter(({ code }) => code !== "unknown_battery");
  return { ...result, found: named(result.violations), warned: named(warnings), length: result.summary?.length_m };
}

/** Between a take-off, which is item 1, and a return. */
const trip = (items, options?) => qgcPlan([takeoff(), ...items, RETURN], options);
const near = (value) => expect.closeTo(value, 1);
const ARDUCOPTER = { mission: { firmwareType: 3 } };
const SAFE = { ok: true, verdict: "safe", found: [] };
const SQUARE = [takeoff(), waypoint(300, 0), waypoint(300, 300, 50), RETURN];
const SQUARE_LENGTH = 600 + Math.hypot(300, 300);

describe.each([
  ["a .plan", (items) => qgcPlan(items, ARDUCOPTER)],
  ["QGC WPL 110", waypoints],
])("in %s", (_name, write) => {
  const fly = (items, telemetry?, limits?) => check(write([takeoff(), ...items, RETURN]), telemetry, limits);

  test("the path runs from home and back", () => {
    expect(check(write(SQUARE))).toMatchObject({
      ...SAFE,
      warned: [],
      corrected: null,
      summary: { length_m: near(SQUARE_LENGTH), farthest_m: near(424.3), highest_m: 50 },
    });
  });

  test("each limit names its item, its value and the limit", () => {
    expect(fly([waypoint(0, 9, 130), command(178, [1, 20, -1]), waypoint(0, 520)]).violations).toMatchObject([
      { code: "altitude", index: 2, value: 130, limit: 120 },
      { code: "speed", index: 3, value: 20, limit: 15 },
      { code: "geofence", index: 4, value: near(520), limit: 500 },
    ]);
  });

  test("a height counts from what its frame says", () => {
    for (const frame of [0, 5]) expect(fly([waypoint(9, 0, HOME_AMSL + 70, frame)]).summary.highest_m).toBe(70);
    expect(fly([waypoint(9, 0, 70, 6)]).summary.highest_m).toBe(70);
    expect(fly([waypoint(9, 0, 70, 0)]).violations).toMatchObject([{ code: "altitude", value: 70 - HOME_AMSL }]);
    expect(fly([waypoint(9, 0, 70, 0)], { home_amsl_m: 30 })).toMatchObject(SAFE);
    for (const frame of [10, 11]) {
      expect(fly([waypoint(9, 0, 70, frame)])).toMatchObject({ verdict: "unchecked", found: ["unknown_height 2"] });
    }
    expect(fly([command(16, [0, 0, 0, 0, 5, 5, -10], 1)])).toMatchObject({
      verdict: "unchecked",
      found: ["unknown_height 2", "unknown_position 2"],
    });
  });

  test("a broken limit outweighs an unknown height", () => {
    const { verdict, violations } = fly([waypoint(600, 0, 70, 10)]);
    expect([verdict, ...violations.map((found) => found.verdict)]).toEqual(["unsafe", "unchecked", "unsafe"]);
  });

  test("the command decides what is a place", () => {
    const elsewhere = [195, 201, 189, 203, 205].map((id) => place(id, 5000, 0, 900));
    expect(fly([...elsewhere, command(115, [640, 20, 1, 1], 3), place(20, 5000, 0)])).toMatchObject({
      ...SAFE,
      length: near(0),
    });
    expect(fly([place(21, 100, 0, -999)])).toMatchObject({ ...SAFE, length: near(100) });
  });

  test("an unknown command is unchecked, and a termination unsafe", () => {
    expect(fly([command(31010)])).toMatchObject({ verdict: "unchecked", found: ["unknown_command 2"] });
    expect(fly([command(185, [1])])).toMatchObject({ verdict: "unsafe", found: ["termination 2"] });
    expect(fly([command(207, [0])])).toMatchObject({ ...SAFE, warned: ["fence_disabled 2"] });
  });

  test("a speed lasts until the next, with -1 for no change", () => {
    const legs = [10, -1, 4].flatMap((speed, leg) => [command(178, [1, speed, -1]), waypoint(100 * (leg + 1), 0)]);
    // 8 s up, 10 + 10 + 25 s out, 75 s back and 13.3 s down.
    expect(fly([waypoint(0, 0), ...legs]).summary.duration_s).toBeCloseTo(141.33, 1);
    expect(fly([command(178, [8, 8])])).toMatchObject(SAFE);
    expect(fly([command(178, [18, 18])]).found).toEqual(["speed 2"]);
  });

  test("a loiter's circle is part of the path", () => {
    expect(fly([place(18, 450, 0, 20, [2, 0, -40])])).toMatchObject({ ...SAFE, length: near(980 + 160 * Math.PI) });
    expect(fly([place(18, 450, 0, 20, [2, 0, -60])]).violations).toMatchObject([
      { code: "geofence", value: near(510) },
    ]);
    expect(fly([place(18, 450, 0, 20, [1])]).found).toEqual(["unknown_radius 2"]);
    expect(fly([place(18, 450, 0, 20, [1])], {}, { loiter_radius_m: 10 })).toMatchObject(SAFE);
    expect(fly([place(17, 50, 0)]).found).toEqual(["endless 2"]);
  });

  test("a flight that ends in the air is unsafe unless the limits allow it", () => {
    const open = write([waypoint(50, 0)]);
    expect(check(open)).toMatchObject({ verdict: "unsafe", found: ["no_landing 1"], warned: ["no_takeoff 1"] });
    expect(check(open, {}, { allow_hover: true })).toMatchObject({
      ...SAFE,
      warned: ["no_takeoff 1", "ends_in_hover 1"],
    });
    expect(check(write([takeoff(), place(17, 50, 0)]), {}, { allow_hover: true })).toMatchObject(SAFE);
    expect(check(write([]))).toMatchObject({ verdict: "unchecked", found: ["empty null"] });
  });

  test("a battery is taken to be full until its charge is given", () => {
    // 8 s up and 13.3 s down use 1.62%, so a hold of 1,100 s leaves 25.04%.
    const hold = (seconds) => [place(19, 0, 0, 20, [seconds])];
    expect(fly(hold(1100))).toMatchObject(SAFE);
    expect(fly(hold(1101))).toMatchObject({ verdict: "unsafe", found: ["energy 2"] });
    expect(fly(hold(1100), { battery_pct: 99 }).found).toEqual(["energy 2"]);
    expect(fly(hold(1100), {}, { battery_pct: 99 }).found).toEqual(["energy 2"]);
    expect(fly([command(93, [-1, 12, 0, 0])]).found).toEqual(["unknown_wait 2"]);
  });

  test("a jump repeats its loop, and adds a leg that is in no list", () => {
    const loop = [waypoint(100, 0), waypoint(100, 100), waypoint(200, 100)];
    const once = 100 + 200 + Math.hypot(200, 100);
    const lap = 200 + Math.hypot(100, 100);
    for (const repeats of [0, 1, 3])
      expect(fly([...loop, jump(2, repeats)]).length).toBeCloseTo(once + repeats * lap, 1);
    expect(fly([command(600, [7]), ...loop, command(601, [7, 2])]).length).toBeCloseTo(once + 2 * lap, 1);
    const zones = [{ inclusion: false, center: at(140, 40), radius_m: 5 }];
    const limits = { zones, allow_failsafe_breach: true };
    expect(fly([...loop, jump(2, 0)], {}, limits)).toMatchObject(SAFE);
    expect(fly([...loop, jump(2, 1)], {}, limits).found).toEqual(["exclusion_zone 2"]);
  });

  test("a jump that is endless, vast, lost or passes over the landing is reported", () => {
    const loop = [waypoint(10, 0), waypoint(0, 0)];
    expect(fly([...loop, jump(2, -1)])).toMatchObject({ verdict: "unsafe", found: ["endless 4"] });
    expect(fly([jump(2, -1)]).found).toEqual(["endless 2"]);
    expect(fly([jump(4, -1), waypoint(9, 9), jump(2, -1)]).found).toEqual(["endless 4"]);
    expect(fly([jump(2, 1e15), jump(2, 1e15), jump(2, 1e15)])).toMatchObject({
      verdict: "unchecked",
      found: ["too_many_steps 2"],
    });
    expect(fly([jump(40, 1)])).toMatchObject({ verdict: "unchecked", found: ["bad_jump 2"] });
    expect(check(write([takeoff(), jump(4, 1), RETURN, waypoint(9, 9)]))).toMatchObject({
      found: ["no_landing 4"],
      warned: ["unreachable 3"],
    });
  });

  test("a curved leg passes where any curve has room", () => {
    const turn = (east, alt = 20) => [waypoint(east, 0), place(82, east, 100, alt), place(82, 0, 100, alt)];
    expect(fly(turn(100))).toMatchObject({ ...SAFE, warned: ["curved_leg 3"] });
    // It comes in heading east, and swings wide.
    expect(fly(turn(480)).verdict).toBe("unchecked");
    expect(fly(turn(100, 119)).found).toEqual(["no_path 4"]);
    expect(fly(turn(510)).verdict).toBe("unsafe");
    const halfCircle = [place(36, 100, 0, 20, [180])];
    const zoneAt = (north) => ({ zones: [{ inclusion: false, center: at(50, north), radius_m: 10 }] });
    expect(fly(halfCircle, {}, zoneAt(61))).toMatchObject({ ...SAFE, length: near(100 + 50 * Math.PI) });
    expect(fly(halfCircle, {}, zoneAt(59)).found).toEqual(["no_path 2"]);
  });

  test("the telemetry's home counts before the planned one", () => {
    const [home_lat, home_lon] = at(-200, 0);
    expect(check(write(SQUARE), { home_lat, home_lon })).toMatchObject({
      violations: expect.arrayContaining([expect.objectContaining({ index: 3, value: near(Math.hypot(500, 300)) })]),
      warned: ["home_moved null"],
    });
    expect(check(write(SQUARE), { battery_pct: Number.NaN }).found).toEqual(["bad_telemetry null"]);
  });

  test("a return goes to a home that the mission has moved", () => {
    expect(fly([place(179, 100, 0, 0), waypoint(100, 50)]).length).toBeCloseTo(Math.hypot(100, 50) + 50, 1);
  });

  test("it is the same mission after it is written and read again", () => {
    const mission = readMission(write([takeoff(), waypoint(99, 0), waypoint(0, 99, 130), jump(2, 2), RETURN]));
    const limits = { vehicle: "arducopter" };
    for (const format of ["plan", "waypoints"]) {
      expect(validateMission(writeMission(mission, format), {}, limits)).toEqual(validateMission(mission, {}, limits));
    }
  });
});

describe("fences", () => {
  const fenced = (items, ...zones) => check(trip(items, { zones, ...ARDUCOPTER }), {}, { allow_failsafe_breach: true });

  test("the return leg fails where every point and outward leg is clear", () => {
    const { violations, warned } = fenced([waypoint(300, 0), waypoint(300, 300)], circle(false, 150, 150, 50));
    expect(violations).toMatchObject([
      { index: 4, value: near(-50), message: "The return leg runs 100 m inside exclusion circle 1, up to 50 m deep." },
    ]);
    expect(warned).toEqual(["failsafe_return 3"]);
  });

  test("a failsafe's way home must be clear from every leg, unless the limits say otherwise", () => {
    const around = [waypoint(300, 0), waypoint(300, 300), waypoint(0, 300)];
    const zones = [circle(false, 150, 150, 50)];
    expect(check(trip(around, { zones }))).toMatchObject({ verdict: "unchecked", found: ["failsafe_return 3"] });
    expect(fenced(around, ...zones)).toMatchObject({ ...SAFE, warned: ["failsafe_return 3"] });
  });

  test("a corner that is clipped by 10 cm is found, and so is a touch", () => {
    const tip = (north) =>
      polygon(false, [
        [200, north],
        [190, 50],
        [210, 50],
      ]);
    expect(fenced([waypoint(400, 0)], tip(-0.1)).found).toEqual(["exclusion_zone 2", "exclusion_zone 3"]);
    expect(fenced([waypoint(400, 0)], tip(0)).violations[0].message).toContain("touches the edge");
    expect(fenced([waypoint(400, 0)], tip(0.1))).toMatchObject(SAFE);
  });

  test("a leg may not cut across the notch of a concave inclusion polygon", () => {
    const corners = [-50, -50, 250, -50, 250, 250, 150, 250, 150, 50, 50, 50, 50, 250, -50, 250];
    const points = corners.flatMap((east, place) => (place % 2 ? [] : [[east, corners[place + 1]]]));
    const across = [waypoint(0, 200), waypoint(200, 200), waypoint(200, 0)];
    for (const outline of [points, points.toReversed(), [...points, points[0]]]) {
      expect(fenced(across, polygon(true, outline)).violations).toMatchObject([
        { code: "inclusion_zone", index: 3, value: near(-50) },
      ]);
    }
  });

  test("it must be inside every inclusion zone, and may not start in an exclusion zone", () => {
    const { violations } = fenced([waypoint(150, 0)], box(true, -200, -200, 200, 200), circle(true, 0, 0, 100));
    expect(new Set(violations.map(({ zone }) => zone))).toEqual(new Set(["inclusion circle 1"]));
    expect(fenced([], box(false, -9, -9, 9, 9)).found).toContain("exclusion_zone 1");
  });

  test("a circle may not reach a zone, nor may any way out of it", () => {
    const loiter = place(18, 200, 0, 20, [1, 0, 50]);
    expect(fenced([loiter], box(false, 240, -5, 260, 5)).found).toEqual(["exclusion_zone 2"]);
    const beside = circle(false, 100, 20, 3);
    expect(fenced([loiter], beside).found).toEqual(["exclusion_zone 3"]);
    expect(fenced([loiter, waypoint(200, 0)], beside)).toMatchObject(SAFE);
  });

  test("a fence with no clear inside is unchecked", () => {
    const bowTie = polygon(true, [
      [-99, -99],
      [99, 99],
      [99, -99],
      [-99, 99],
    ]);
    expect(fenced([], bowTie)).toMatchObject({ verdict: "unchecked", found: ["bad_fence null"] });
  });

  test("the old form is one inclusion polygon, and a circle may be centred on home", () => {
    const out = (geoFence) => check(trip([waypoint(150, 0)], { top: { geoFence } })).found;
    const breached = ["inclusion_zone 2", "inclusion_zone 3"];
    expect(out({ version: 1, polygon: box(true, -99, -99, 99, 99).polygon })).toEqual(breached);
    expect(out({ version: 1, polygon: [], breachReturn: at(0, 0) })).toEqual([]);
    const centred = { ...circle(true, 100, 0, 120), version: 2, homeCentered: true };
    expect(out({ version: 2, circles: [centred] })).toEqual(breached);
  });

  test("the way to a nearer rally point must be clear too", () => {
    const zones = [circle(false, 300, 50, 10)];
    const point = [...at(300, 100), 30];
    for (const rallyPoints of [
      { version: 2, points: [point] },
      { version: 3, points: [{ coordinate: point, frame: 3 }] },
    ]) {
      const { violations } = check(trip([waypoint(300, 0)], { zones, top: { rallyPoints } }));
      expect(violations).toMatchObject(
        [2, 3].map((index) => ({ index, message: expect.stringContaining("to a rally point") })),
      );
    }
  });

  test("a fence that is saved as QGC WPL 110 gives its zones", () => {
    const corners = [place(5001, 0, 0, 0, [3]), place(5001, 90, 0, 0, [3]), place(5001, 0, 90, 0, [3])];
    expect(readMission(waypoints([place(5000, 1, 1), ...corners, place(5004, 9, 9, 0, [4])], null))).toMatchObject({
      items: [],
      zones: [
        { inclusion: true, polygon: [HOME, expect.anything(), expect.anything()] },
        { inclusion: false, radius_m: 4 },
      ],
    });
    expect(() => readMission(waypoints(corners.slice(0, 2), null))).toThrow("line 2: this polygon has 3 corners");
  });
});

describe("a .plan", () => {
  test.each(["survey", "CorridorScan"])("a %s is flown by its stored items", (type) => {
    const lanes = survey([waypoint(0, 490), command(206, [25]), waypoint(0, 505)], type);
    expect(check(trip([lanes, waypoint(0, 0)])).violations).toMatchObject([
      { code: "geofence", index: 4, value: near(505) },
    ]);
  });

  test.each([
    { type: "ComplexItem", complexItemType: "StructureScan", version: 3 },
    { type: "ComplexItem", complexItemType: "fwLandingPattern", version: 2 },
    { type: "ComplexItem", complexItemType: "survey", version: 3, grid: { altitude: 50 } },
    survey([]),
  ])("a $complexItemType with no stored path is unchecked, and the rest is still checked", (pattern) => {
    expect(check(trip([pattern]))).toMatchObject({ verdict: "unchecked", found: ["no_path 2"] });
    expect(check(trip([pattern, waypoint(0, 600, 40)])).found).toEqual(["no_path 2", "geofence 3"]);
  });

  test.each([
    ["fwLandingPattern", 1, 21],
    ["vtolLandingPattern", 20, 85],
  ])("a %s is the items that QGroundControl uploads", (complexItemType, vehicleType, landing) => {
    // QGroundControl, src/MissionManager/LandingComplexItem.cc: appendMissionItems.
    const pattern = {
      ...{ type: "ComplexItem", complexItemType, altitudesAreRelative: true, loiterRadius: 75 },
      ...{ landingApproachCoordinate: [...at(600, 0), 40], landCoordinate: [...HOME, 0] },
      ...{ useDoChangeSpeed: true, finalApproachSpeed: 12 },
    };
    const text = qgcPlan([takeoff(), pattern], { mission: { vehicleType } });
    expect(readMission(text).items.slice(1)).toMatchObject([
      { index: 2, command: 189 },
      { index: 3, command: 178, params: [0, 12, -1, 0, 0, 0, 0] },
      { index: 4, command: 31, frame: 3, params: [1, 75, 0, 1, ...at(600, 0), 40] },
      { index: 5, command: landing, params: [0, 0, 0, 0, ...HOME, 0] },
    ]);
    expect(check(text, {}, { geofence_radius_m: 1000, max_speed_mps: 16 })).toMatchObject(SAFE);
  });

  test("the map shows warnings, coordinates and the room of a turn", () => {
    const svg = drawMap(qgcPlan([takeoff(), waypoint(300, 0), place(21, 0, 0, 0)], { mission: { vehicleType: 1 } }));
    expect(svg).toContain("A wing cannot turn on the spot.");
    expect(svg).toContain(">home 46.200000, 7.300000<");
    expect(svg).toContain(
      `<title>${at(300, 0)
        .map((degrees) => degrees.toFixed(6))
        .join(", ")}</title>`,
    );
    expect(svg).toMatch(/<path d="M[^"]+Z"[^>]*><title>room that it may take/);
  });

  test("the map shows the outline of a pattern with no stored path", () => {
    const scan = { type: "ComplexItem", complexItemType: "StructureScan", polygon: box(true, 9, 9, 50, 50).polygon };
    expect(drawMap(trip([scan]))).toMatch(/<polygon points="(\S+ ){3}\S+".*>no stored path</s);
  });

  test("the oldest items, nulls and an editor's keys are read", () => {
    const old = { command: 16, frame: 3, params: [0, 0, 0, null], coordinate: [...at(100, 0), 30] };
    const edited = { ...waypoint(0, 0, 40), Altitude: 999, AltitudeMode: 0, AMSLAltAboveTerrain: null, groupTag: 1 };
    const mission = { plannedHomePosition: [...HOME, null] };
    expect(check(trip([old, edited], { mission, top: { UUID: "1" } }))).toMatchObject({
      ...SAFE,
      summary: { length_m: near(200), highest_m: 40 },
    });
    expect(check(trip([waypoint(9, 9, 500, 0)], { mission })).found).toEqual(["unknown_height 2"]);
  });

  test("the vehicle flies at its own speed, whatever the file assumes", () => {
    const out = (hoverSpeed, limits?) => check(trip([waypoint(100, 0)], { mission: { hoverSpeed } }), {}, limits);
    // 8 s up, 20 s out, 4 s up to 30 m, 20 s back and 20 s down.
    expect(out(10).summary.duration_s).toBeCloseTo(72, 1);
    expect(out(20)).toMatchObject({ verdict: "unchecked", found: ["assumed_speed 2"] });
    expect(out(3, { max_speed_mps: 4 })).toMatchObject({ verdict: "unsafe", found: ["speed 2"] });
    expect(out(20, { energy: { cruise_mps: 10 } })).toMatchObject({ ...SAFE, summary: { duration_s: near(52) } });
    expect(out(5, { energy: { cruise_mps: 16 } }).found).toEqual(["speed 2"]);
  });

  test("a rover is unchecked", () => {
    expect(check(trip([], { mission: { vehicleType: 10 } })).found).toEqual(["not_an_aircraft null"]);
  });

  test.each([
    [trip([], { top: { version: 2 } }), "version must be 1, but is 2"],
    [trip([], { top: { fileType: "GeoFence" } }), 'fileType must be "Plan"'],
    [trip([], { top: { mission: undefined } }), "mission must be an object, but is missing"],
    [trip([{ ...RETURN, params: [0, 0] }]), "mission.items[1].params must be a list of 7"],
    [trip([command(16, [0, "9"])]), "mission.items[1].params[1] must be a finite number"],
    [trip([], { zones: [circle(false, 0, 0, -1)] }), "geoFence.circles[0].circle.radius"],
    [trip([], { zones: [{ polygon: box(true, 0, 0, 9, 9).polygon }] }), "geoFence.polygons[0].inclusion"],
    [trip([]).replace("geoFence", "geofence"), 'must be spelt "geoFence", but is "geofence"'],
    [trip([], { top: { geoFence: { zones: [box(true, 0, 0, 9, 9)] } } }), 'geoFence has an unknown field "zones"'],
    [trip([]).replace('"polygons"', '"circles"'), 'line 5: "circles" is given twice'],
    [trip([]).slice(0, 200), "not valid JSON"],
  ])("fault %# is named with its place", (text, message) => {
    expect(() => readMission(text)).toThrow(message);
    expect(check(text)).toMatchObject({ verdict: "unchecked", found: ["bad_mission null"] });
  });

  test("wherever it is cut, it is not approved", () => {
    const text = trip([]).trimEnd();
    expect(check(text)).toMatchObject(SAFE);
    for (let end = 0; end < text.length; end++)
      expect(validateMission(text.slice(0, end)).verdict, `cut at ${end}`).toBe("unchecked");
  });
});

describe("QGC WPL 110", () => {
  const text = waypoints(SQUARE);

  test.each([
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["a byte order mark and no last newline", `\uFEFF${text.trimEnd()}`],
    ["blanks", text.replaceAll("\t", "   ")],
    ["commas", text.replaceAll("\t", ",")],
    ["semicolons and decimal commas", text.replaceAll("\t", ";").replaceAll(".", ",")],
    ["comments and empty lines", `# north field\n${text.replaceAll("\n", "\n\n# next\n")}`],
    ["short zeros and nan", text.replaceAll("\t0.00000000\t0.00000000\t0.00000000\t46", "\t0\t0\tNaN\t46")],
    ["gaps in the indexes", text.replace(/^4\t/m, "9\t")],
  ])("it reads the same with %s", (_name, variant) => {
    expect(variant).not.toBe(text);
    expect(check(variant)).toEqual(check(text));
  });

  test("row 0 is home only where it looks like it", () => {
    expect(check(waypoints(SQUARE, waypoint(0, 0, 0, 3)))).toMatchObject({ ...SAFE, length: near(SQUARE_LENGTH) });
    for (const home of [command(16, [], 0), command(0, [], 0)]) {
      expect(check(waypoints(SQUARE, home))).toMatchObject({ verdict: "unchecked", found: ["unknown_home null"] });
      expect(check(waypoints(SQUARE, home), { home_lat: HOME[0], home_lon: HOME[1] })).toMatchObject(SAFE);
    }
    // No home is within 500 m of both.
    expect(check(waypoints([takeoff(), waypoint(1001, 0), RETURN], command(0))).found).toContain("geofence 2");
  });

  test("a first row that is not home is never flown", () => {
    // QGroundControl, MissionController::_loadTextMissionFile.
    expect(check(waypoints(SQUARE, null), { home_lat: HOME[0], home_lon: HOME[1] })).toMatchObject({
      verdict: "unchecked",
      found: ["unknown_home 0"],
      warned: ["no_takeoff 1"],
    });
  });

  test("a jump counts rows, whatever their numbers", () => {
    // Mission Planner, ExtLibs/Utilities/MissionFile.cs: WaypointFile.ReadWaypointFile.
    const rows = waypoints([takeoff(), waypoint(100, 0), waypoint(100, 100), jump(2, 1), RETURN]);
    const renumbered = check(rows.replace(/^2\t/m, "7\t").replace(/^3\t/m, "2\t"));
    expect(renumbered).toMatchObject({ found: ["bad_jump 4"], length: near(400 + Math.hypot(100, 100)) });
  });

  test("a home altitude of 0 is unknown, which matters only to heights above the sea", () => {
    const home = waypoint(0, 0, 0, 0);
    expect(check(waypoints(SQUARE, home))).toMatchObject(SAFE);
    expect(check(waypoints([takeoff(), waypoint(9, 9, 50, 0), RETURN], home)).found).toEqual(["unknown_height 2"]);
  });

  test("zeros mean the present position and height", () => {
    const here = (id, alt) => command(id, [0, 0, 0, 0, 0, 0, alt], 3);
    expect(check(waypoints([here(22, 10), waypoint(100, 0, 0), here(19, 30), here(16, 0), here(21, 0)]))).toMatchObject(
      {
        ...SAFE,
        warned: ["keeps_height 2", "keeps_height 4"],
        summary: { length_m: near(100), highest_m: 30 },
      },
    );
  });

  test.each([
    [text.replace("110", "100"), 'line 1: this is version "100"'],
    [text.replace("50.00000000", "5O"), 'line 5: the altitude must be a finite number, but is "5O"'],
    [text.replace("50.00000000", ""), "line 5: the altitude must be"],
    [text.replace("50.00000000", "#N/A"), 'line 5: the altitude must be a finite number, but is "#N/A"'],
    [text.replace("\n", "\nNorth field\n"), 'line 2: "North field" is not an item'],
    [text.slice(0, -20), "line 6: an item has 12 fields, but this has 10. The file may be cut short"],
    [text.replace("QGC WPL 110\n", ""), "a text that starts with QGC WPL 110"],
    ["", "it is empty"],
  ])("fault %# is named with its place", (faulty, message) => {
    expect(() => readMission(faulty)).toThrow(message);
  });

  test("wherever it is cut, it is not approved", () => {
    expect(check(text)).toMatchObject(SAFE);
    for (let end = 0; end < text.length - 1; end++) expect(check(text.slice(0, end)).ok, `cut at ${end}`).toBe(false);
  });
});

describe("toMission", () => {
  const [lat, lon] = HOME;
  const telemetry = { lat, lon, alt_m: 0, home_lat: lat, home_lon: lon, battery_pct: 90, airborne: false };

  test("it writes the legs that were checked, with their speed and fence", () => {
    const zones = [{ inclusion: false, center: at(0, 200), radius_m: 10 }];
    const plan = [
      { action: "takeoff", alt_m: 15 },
      { action: "move", dx_m: 40, dy_m: 0, dz_m: 5 },
      { action: "take_photo" },
      { action: "land" },
    ];
    const { mission, geoFence } = JSON.parse(writeMission(toMission(plan, telemetry, { zones })));
    expect(mission.items.map((item) => item.command)).toEqual([22, 16, 178, 16, 2000, 21]);
    expect(mission.items[3]).toMatchObject({
      frame: 3,
      params: [0, 0, 0, null, ...at(40, 0).map((degrees) => expect.closeTo(degrees, 9)), 20],
    });
    expect(geoFence.circles).toEqual([circle(false, 0, 200, 10)]);
  });

  test("it stops at a corner that has no room to be cut", () => {
    const move = (dx_m, dy_m) => ({ action: "move", dx_m, dy_m, dz_m: 0 });
    const plan = [{ action: "takeoff", alt_m: 15 }, move(100, 0), move(0, 100), { action: "land" }];
    const holds = (limits) => toMission(plan, telemetry, limits).items.map(({ params }) => params[0]);
    const zones = [{ inclusion: false, center: at(99, 2), radius_m: 0.5 }];
    expect(holds({}).slice(3, 5)).toEqual([0, 0]);
    expect(holds({ zones, allow_failsafe_breach: true }).slice(3, 5)).toEqual([1, 0]);
    expect(() => holds({ zones })).toThrow("A failsafe return from this leg");
  });

  test("a plan is for a multirotor", () => {
    expect(() => toMission([], telemetry, { vehicle: "arduplane" })).toThrow("For arduplane, draw a mission");
  });

  test("an unsafe plan does not become a mission", () => {
    expect(() => toMission([{ action: "takeoff", alt_m: 300 }], telemetry)).toThrow("only a safe plan");
  });
});
