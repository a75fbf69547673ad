// node bench/plans.mjs speed: times the validator on large missions.
// node bench/plans.mjs properties [PLANS] [SEED]: checks random plans, flown by the tests' simulator.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { createRandom } from "../dist/base/random.js";
import * as api from "../dist/plan.js";
import {
  at,
  box,
  circle,
  jump,
  place as placed,
  polygon,
  qgcPlan,
  RETURN,
  takeoff,
  waypoint,
  waypoints,
} from "../tests/support/missions.mjs";
import { examine, randomCase } from "../tests/support/plan-properties.mjs";

function properties(plans = 100_000, seed = 1) {
  const [kinds, codes, failed] = [{}, {}, {}];
  const tally = (counts, name) => {
    counts[name] = (counts[name] ?? 0) + 1;
  };
  for (let number = 0; number < plans; number++) {
    const sample = randomCase(createRandom(seed, number));
    const found = examine(api, sample);
    tally(kinds, found.kind);
    for (const code of new Set(found.codes)) tally(codes, code);
    for (const failure of found.failures) {
      if (!failed[failure]) console.log(`Plan ${number} fails "${failure}":`, inspect(sample, { depth: 3 }));
      tally(failed, failure);
    }
  }
  console.log({ plans, seed, kinds, codes, failed });
  if (Object.keys(failed).length > 0) process.exitCode = 1;
}

function missions() {
  const random = createRandom(1);
  const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));
  const ring = (corners, x, y, radius) =>
    times(corners, (corner) => {
      const angle = (2 * Math.PI * corner) / corners;
      return [x + radius() * Math.cos(angle), y + radius() * Math.sin(angle)];
    });
  // Ten rows of ten, 60 m apart, with clear lanes between them.
  const grid = times(100, (place) => {
    const [x, y] = [60 * (place % 10) - 270, 60 * Math.floor(place / 10) - 270];
    return place % 2
      ? circle(false, x, y, 15)
      : polygon(
          false,
          ring(12, x, y, () => 15),
        );
  });
  const outlines = (radius) =>
    times(100, () =>
      polygon(
        true,
        ring(100, 0, 0, () => radius + 2 * random()),
      ),
    );
  // Their circles cover the whole flight, and the legs run between them.
  const strips = times(100, (place) => box(false, -300, 6 * place - 299, 300, 6 * place - 297));
  const betweenStrips = times(9996, (place) =>
    waypoint([-310, 310, 310, -310][place % 4], 6 * (Math.floor(place / 2) % 100) - 300),
  );
  const lane = () => 60 * Math.floor(11 * random()) - 300;
  let [x, y] = [0, 0];
  const inLanes = times(9997, (place) => {
    if (place % 2) x = lane();
    else y = lane();
    return waypoint(x, y);
  });
  const anywhere = times(9998, () => waypoint(600 * random() - 300, 600 * random() - 300));
  // No battery lasts for 10,000 of these legs, and a failsafe would cross the zones.
  const limits = { energy: { pct_per_min: 0.001, pct_per_km: 0 }, allow_failsafe_breach: true };
  const flight = (items, zones) => [qgcPlan([takeoff(), ...items, RETURN], { zones }), limits];
  // With no vehicle named, all six must fly it.
  const unnamed = (items, zones) => [
    waypoints([takeoff(), ...items, waypoint(0, 300), placed(21, 0, 0, 0)]),
    { energy: limits.energy, geofence_radius_m: 5000, zones: api.readMission(qgcPlan([], { zones })).zones },
  ];
  const loop = [waypoint(60, 0), waypoint(0, 0)];
  return {
    "10,000 items between 100 zones": flight([...inLanes, waypoint(x, 0)], grid),
    "10,000 items across 100 zones": flight(anywhere, grid),
    "10,000 items between 100 long strips": flight([waypoint(-310, 0), ...betweenStrips, waypoint(-310, 0)], strips),
    "10,000 items inside 100 polygons of 100 corners": flight(anywhere, outlines(480)),
    "the same as text, on all six vehicles": unnamed(anywhere, outlines(900)),
    "10,000 items across 100 zones, as text, on all six vehicles": unnamed(anywhere, grid),
    "an endless jump, 100 zones": flight([...loop, jump(2, -1)], grid),
    "1,000 nested jumps of a billion each, 100 zones": flight([...loop, ...times(1000, () => jump(2, 1e9))], grid),
  };
}

/** The least of three runs, in milliseconds. */
const quickest = (work) => Math.round(Math.min(...[1, 2, 3].map(work)));

function speed() {
  const folder = mkdtempSync(join(tmpdir(), "skycmd-"));
  const [file, limitsFile] = ["mission", "limits.json"].map((name) => join(folder, name));
  const node = (...args) => spawnSync(process.execPath, args, { encoding: "utf8", maxBuffer: 2 ** 28 }).stdout;
  const main = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));
  const rows = {};
  for (const [name, [text, limits]] of Object.entries(missions())) {
    writeFileSync(file, text);
    writeFileSync(limitsFile, JSON.stringify(limits));
    const { verdict, violations } = api.validateMission(text, {}, limits);
    const ms = quickest(() => Number(node(fileURLToPath(import.meta.url), "first-call", file, limitsFile)));
    const whole = quickest(() => {
      const start = performance.now();
      node(main, "plan", file, "--limits", limitsFile);
      return performance.now() - start;
    });
    rows[name] = { verdict, violations: violations.length, "first call, ms": ms, "command, ms": whole };
  }
  rmSync(folder, { recursive: true });
  console.table(rows);

  const [lat, lon] = at(0, 0);
  const telemetry = { lat, lon, alt_m: 0, home_lat: lat, home_lon: lon, battery_pct: 80, airborne: false };
  const plan = [
    { action: "takeoff", alt_m: 15 },
    { action: "move", dx_m: 40, dy_m: 0, dz_m: 5 },
    { action: "take_photo" },
    { action: "return_home" },
  ];
  const microseconds = quickest(() => {
    const start = performance.now();
    for (let call = 0; call < 10_000; call++) api.validatePlan(plan, telemetry);
    return (performance.now() - start) / 10;
  });
  console.log(`A plan of four actions: ${microseconds} µs`);
}

/** In a fresh process, so that nothing is compiled yet. It includes parsing the text. */
function firstCall(file, limitsFile) {
  const limits = JSON.parse(readFileSync(limitsFile, "utf8"));
  const text = readFileSync(file, "utf8");
  const start = performance.now();
  api.validateMission(text, {}, limits);
  console.log(String(performance.now() - start));
}

const [job = "speed", ...rest] = process.argv.slice(2);
if (job === "speed") speed();
else if (job === "properties") properties(...rest.map(Number));
else if (job === "first-call") firstCall(...rest);
else throw new Error("Give speed or properties.");
