// pymavlink reads what skycmd writes, and its copy of MAVLink's definitions names the commands that skycmd passes over.
import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readFence } from "../../src/plan/mission/fence-file.js";
import { HARMLESS } from "../../src/plan/mission/mavlink.js";
import { ROOT, workshop } from "../support/cli.js";
import { offset } from "../support/drone.mjs";
import { HOME } from "../support/missions.mjs";
import { python } from "../support/python.js";

const { path, succeed, write } = workshop();
for (const name of ["hover.json", "hover.telemetry.json"])
  cpSync(`${ROOT}/tests/fixtures/missions/${name}`, path(name));

const START = `
import json, os, sys
os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil, mavwp
names = {id: entry.name.removeprefix("MAV_CMD_") for id, entry in mavutil.mavlink.enums["MAV_CMD"].items()}
`;

/** A NaN fails the test, as ArduPilot refuses most. */
const LOAD = `${START}
loader = mavwp.MAVWPLoader()
loader.load(sys.argv[1])
print(json.dumps([
    dict(name=names[w.command], frame=w.frame, params=[w.param1, w.param2, w.param3, w.param4], at=[w.x, w.y], alt=w.z)
    for w in loader.wpoints
], allow_nan=False))`;

test.each(["arducopter", "px4-multicopter"])("pymavlink loads a waypoint file for %s", (vehicle) => {
  const plan = JSON.parse(readFileSync(path("hover.json"), "utf8"));
  plan.splice(
    -1,
    1,
    { action: "take_photo" },
    { action: "move", dx_m: 40, dy_m: 30, dz_m: 5 },
    { action: "return_home" },
  );
  write("plan.json", JSON.stringify(plan));
  succeed(`plan plan.json --telemetry hover.telemetry.json --vehicle ${vehicle} --out out.waypoints`);
  const [home, takeoff, above, speed, hover, ...rest] = JSON.parse(python(LOAD, path("out.waypoints")));
  const [photo, move, land] = rest.splice(-3);
  expect([home, takeoff, above, speed, hover, photo, move, land]).toMatchObject([
    { name: "NAV_WAYPOINT", frame: 0, at: HOME },
    { name: "NAV_TAKEOFF", frame: 3, at: HOME, alt: 15 },
    { name: "NAV_WAYPOINT", frame: 3, at: HOME, alt: 15 },
    { name: "DO_CHANGE_SPEED", frame: 2, params: [1, 5, -1, 0] },
    { name: "NAV_WAYPOINT", at: HOME, params: [5, 0, 0, 0] },
    { name: "IMAGE_START_CAPTURE", frame: 2, params: [0, 0, 1, 0] },
    { name: "NAV_WAYPOINT", alt: 20 },
    { name: "NAV_LAND", at: HOME },
  ]);
  expect(offset(HOME, move.at)).toEqual([expect.closeTo(40, 3), expect.closeTo(30, 3)]);
  // The orbit: around its circle, and back to the centre.
  expect(rest.map(({ name, at }) => [name, Math.hypot(...offset(HOME, at))])).toEqual(
    [...Array(12).fill(0.8), 0].map((far) => ["NAV_WAYPOINT", expect.closeTo(far, 3)]),
  );
});

test("a .fen has the corners that pymavlink finds in it", () => {
  const text = "46.2 7.3\n46.21 7.29\n46.21 7.31\n46.19 7.31\n46.19 7.29\n46.21 7.29\n";
  const script = `${START}
fence = mavwp.MissionItemProtocol_Fence()
fence.load(sys.argv[1])
print(json.dumps([[w.x / 1e7, w.y / 1e7] for w in fence.wpoints if "VERTEX_INCLUSION" in names[w.command]]))`;
  const corners = JSON.parse(python(script, path(write("field.fen", text))));
  expect(corners).toHaveLength(4);
  expect(readFence(text).zones).toEqual([
    { inclusion: true, polygon: corners.map((corner) => corner.map((degrees) => expect.closeTo(degrees, 6))) },
  ]);
});

test("each command that is passed over is for a camera, a payload, the link or a marker", () => {
  const names = JSON.parse(python(`${START}print(json.dumps(names))`));
  const idle =
    /CAM|IMAGE|VIDEO|ROI|MOUNT|GIMBAL|TRIGGER|OBLIQUE_SURVEY|STORAGE|RELAY|SERVO|ACTUATOR|GRIPPER|SPRAYER|WINCH|ILLUMINATOR|AIRFRAME_CONF|MESSAGE|LOGGING|LATENCY|LAND_START|PATH_START|RESUME_REPEAT/;
  expect(HARMLESS.size).toBeGreaterThan(40);
  expect([...HARMLESS].filter((id) => !idle.test(names[id] ?? ""))).toEqual([]);
});
