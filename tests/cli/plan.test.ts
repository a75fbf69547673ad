import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workshop } from "../support/cli.js";
import {
  at,
  circle,
  command,
  HOME,
  place,
  qgcPlan,
  RETURN,
  takeoff,
  waypoint,
  waypoints,
} from "../support/missions.mjs";

const { folder, path, run, succeed, write, refuse } = workshop();
const read = (name) => readFileSync(path(name), "utf8");

const [lat, lon] = HOME;
const DRONE = { lat, lon, alt_m: 0, home_lat: lat, home_lon: lon, battery_pct: 90, airborne: false };
const ITEMS = [takeoff(), waypoint(300, 0), waypoint(300, 300), RETURN];
const FENCED = qgcPlan(ITEMS, { zones: [circle(false, 150, 150, 50)] });
const ORDERS = [
  { action: "takeoff", alt_m: 300 },
  { action: "move", dx_m: 0, dy_m: 600, dz_m: 0 },
];
write("drone.json", JSON.stringify(DRONE));
write("orders.json", JSON.stringify({ plan: ORDERS }));
write("square.waypoints", waypoints(ITEMS));
const SQUARE = "plan square.waypoints --vehicle arducopter";

test("the three verdicts, and exit 0 for safe alone", () => {
  expect(succeed(SQUARE).stdout).toMatch(/^square.waypoints: safe\n/);
  const unchecked = run("plan - --json -", waypoints(ITEMS, null));
  expect([unchecked.status, JSON.parse(unchecked.stdout).verdict]).toEqual([1, "unchecked"]);
  write("near.json", '{"geofence_radius_m": 400}');
  const { status, stdout } = run(`${SQUARE} --limits near.json`);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^unsafe +3 +geofence +424.3 +400 +It is 424.3 m from home/m);
});

test("where vehicles disagree, it names the flag that settles it, and that flag counts before the limits", () => {
  const { status, stdout } = run("plan square.waypoints");
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /^unchecked +- +unknown_vehicle .* safe on arducopter, .* Name the vehicle with --vehicle\.$/m,
  );
  succeed(`${SQUARE} --limits ${write("plane.json", '{"vehicle": "arduplane"}')}`);
});

const CORNERS = [at(-99, -99), at(-99, 399), at(250, 399), at(250, -99), at(-99, -99)];
const pointList = (points, separator) => points.map((point) => `${point.join(separator)}\r\n`).join("");

test.each([
  ["QGC WPL 110", waypoints([place(5004, 150, 150, 0, [50])], null), "exclusion_zone", 4],
  ["a circle around home", waypoints([command(5005, [250], 0)], null), "inclusion_zone", 2],
  ["a .fen", pointList([at(900, 0), ...CORNERS], "\t"), "inclusion_zone", 2],
  ["a .poly", `#saved by Mission Planner\n${pointList(CORNERS, " ")}`, "inclusion_zone", 2],
])("--fence adds the zones of %s", (_name, text, code, index) => {
  const { violations } = JSON.parse(run(`${SQUARE} --fence - --json -`, text).stdout);
  expect(violations.find(({ verdict }) => verdict === "unsafe")).toMatchObject({ code, index });
});

test("--fence adds rally points, from a file that holds nothing else too", () => {
  const { status, stdout } = run(`${SQUARE} --fence -`, waypoints([place(5100, 520, 0, 30)], null));
  expect([status, stdout]).toEqual([1, expect.stringContaining("to a rally point, may breach the radius")]);
});

test("--fence says what it leaves of a .plan", () => {
  expect(run(`${SQUARE} --fence -`, FENCED).stderr).toContain(
    "only the zones and rally points of standard input are used, and not its items",
  );
});

test("with nothing safe to write, an older --out file does not stay", () => {
  const line = "plan orders.json --telemetry drone.json --out stale.plan --vehicle";
  run(`${line} arducopter`);
  expect(JSON.parse(read("stale.plan")).mission).toMatchObject({ firmwareType: 3, vehicleType: 2 });
  expect(run(`${line} arduplane`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("older one was removed"),
  });
  expect(readdirSync(folder)).not.toContain("stale.plan");
});

test("--out writes a corrected plan that reads back as safe", () => {
  for (const out of ["safe.json", "safe.plan"]) {
    expect(run(`plan orders.json --telemetry drone.json --out ${out}`).status).toBe(1);
  }
  expect(JSON.parse(read("safe.json"))).toEqual({
    plan: [{ action: "takeoff", alt_m: 120 }, { action: "return_home" }],
  });
  expect(succeed("plan safe.plan").stdout).toContain("highest 120 m");
});

test("--map draws the fence and the breach, and a file's name stays text", () => {
  expect(run(["plan", write("<b>&.plan", FENCED), "--map", "map.svg"]).status).toBe(1);
  const svg = read("map.svg");
  expect(svg).toContain("<title>&lt;b&gt;&amp;.plan: unsafe</title>");
  expect(svg).toContain("<title>exclusion circle 1</title>");
  expect(svg).toContain("The return leg runs 100 m inside exclusion circle 1");
  expect(svg).toContain("Height above home");
});

test.each([
  ["orders.json", "", "Give --telemetry"],
  ["orders.json --telemetry -", JSON.stringify({ ...DRONE, lat: Number.NaN }), "standard input: telemetry.lat must be"],
  ["square.waypoints --limits -", '{"max_alt_m": 1e999}', "limits.max_alt_m must be"],
  ["- --telemetry drone.json", '[{"action": "land", "lat": 1}]', 'plan[0] has an unknown field "lat"'],
  ["-", FENCED.slice(0, 300), /not valid JSON.* line \d+/],
  ["square.waypoints --vehicle blimp", "", "--vehicle must be one of arducopter, "],
  ["square.waypoints --limits -", '{"max_alt_m": 30, "max_alt_m": 300}', 'line 1: "max_alt_m" is given twice'],
  ["square.waypoints --fence -", waypoints([command(5006), place(5004, 9, 9, 0, [5])], null), "row 0 has command 5006"],
  ["square.waypoints --fence -", pointList(CORNERS.slice(1), " "), "must end with its first corner"],
  ["square.waypoints --fence -", "46.2 7.3\n46.2 187\n", "line 2: the longitude must be"],
  ["square.waypoints --out new.plan", "", "--out corrects only command plans"],
  ["orders.json --telemetry drone.json --out orders.json", "", "orders.json"],
])("plan %s is refused, and nothing is written", (args, input, message) => {
  expect(refuse(`plan ${args} --map refused.svg`, input)).toMatch(message);
  expect(readdirSync(folder)).not.toContain("refused.svg");
});
