// Flies random missions with the guidance laws of the autopilots, and puts a small zone on the track. It must never be safe.
import { expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { validateMission } from "../../src/plan.js";
import { at, command, place, qgcPlan, takeoff } from "../support/missions.mjs";

const LIMITS = {
  ...{ geofence_radius_m: 1e5, max_speed_mps: 30, allow_failsafe_breach: true, allow_hover: true },
  energy: { pct_per_min: 0.01, pct_per_km: 0 },
};
const wrap = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));
const clamp = (value, most) => Math.max(-most, Math.min(most, value));
const apart = (a, b) => Math.hypot(b[0] - a[0], b[1] - a[1]);
const bearing = (a, b) => Math.atan2(b[0] - a[0], b[1] - a[1]);

/**
 * ArduPlane's L1 guidance with its defaults: a period of 17 s, a damping of 0.75, 45° of bank and a WP_RADIUS of 90 m.
 * AP_L1_Control::update_waypoint and turn_distance, and Plane::verify_takeoff and verify_nav_wp.
 */
function flyWing(points, speed, launch, height) {
  const [step, ahead] = [0.1, (0.75 * 17 * speed) / Math.PI];
  const run = speed * (3 + height / 3);
  let [position, heading, bank] = [[run * Math.sin(launch), run * Math.cos(launch)], launch, 0];
  let from = position;
  const track = [position];
  for (const [number, { to, radius }] of points.entries()) {
    const turn = points[number + 1] ? Math.abs(wrap(bearing(to, points[number + 1].to) - bearing(from, to))) : Math.PI;
    const accepted = radius || Math.min(90, ahead) * Math.min(1, turn / (Math.PI / 2));
    const along = () => apart(from, position) * Math.cos(bearing(from, position) - bearing(from, to));
    if (along() >= apart(from, to)) from = position;
    while (apart(position, to) > accepted && along() < apart(from, to)) {
      const course = bearing(from, to);
      const across = apart(from, position) * Math.sin(bearing(from, position) - course);
      const isBehind =
        number === 0 || (apart(from, position) > ahead && along() < -Math.SQRT1_2 * apart(from, position));
      const wanted = isBehind
        ? bearing(position, number === 0 ? to : from)
        : course - Math.asin(clamp(across / ahead, Math.SQRT1_2));
      const push = (4 * 0.75 ** 2 * speed ** 2 * Math.sin(clamp(wrap(wanted - heading), Math.PI / 2))) / ahead;
      bank += ((clamp(Math.atan(push / 9.81), Math.PI / 4) - bank) * step) / 0.5;
      heading += (step * 9.81 * Math.tan(bank)) / speed;
      position = [position[0] + step * speed * Math.sin(heading), position[1] + step * speed * Math.cos(heading)];
      track.push(position);
      if (track.length > 1e5) throw new Error("The simulated wing never arrives.");
    }
    from = to;
  }
  return track;
}

/** At worst a multicopter heads straight for the next waypoint from the acceptance radius. PX4, MissionBlock::is_mission_item_reached. */
function flyMulticopter(points) {
  const track = [[0, 0]];
  for (const { to, radius } of points) {
    for (let last = track.at(-1); apart(last, to) > (radius || 2); last = track.at(-1)) {
      track.push([last[0] + Math.sin(bearing(last, to)), last[1] + Math.cos(bearing(last, to))]);
    }
  }
  return track;
}

function randomPoints(random, longest) {
  let [to, heading] = [[0, 0], 0];
  return Array.from({ length: 6 }, () => {
    heading += (2 * random() - 1) * Math.PI * (random() < 0.5 ? 1 : 0.3);
    const length = 5 + longest * random() ** 2;
    to = [to[0] + length * Math.sin(heading), to[1] + length * Math.cos(heading)];
    return { to, radius: random() < 0.3 ? Math.ceil(200 * random() ** 2) : 0 };
  });
}

const MISSIONS = 100;

test.each([
  ["arduplane", 1, 900, 1],
  ["px4-multicopter", 2, 200, 0.01],
])("%s stays within the room that it is given", (vehicle, vehicleType, longest, radius_m) => {
  const random = createRandom(5);
  const verdicts = { safe: 0, unsafe: 0, unchecked: 0 };
  for (let trial = 0; trial < MISSIONS; trial++) {
    const points = randomPoints(random, longest);
    const speed = 9 + 13 * random();
    // Every other one flies at 4,000 m, where the air has 67% of its density.
    const [home_amsl_m, ratio] = trial % 2 ? [3980, 1.223] : [0, 1];
    const track =
      vehicleType === 1 ? flyWing(points, speed * ratio, 2 * Math.PI * random(), 20) : flyMulticopter(points);
    const items = points.map(({ to, radius }) => place(16, ...to, 20, [0, radius]));
    // ArduPlane would return after the last item, and so cover more ground.
    const ending = place(17, ...points.at(-1).to);
    const mission = { vehicleType, firmwareType: 0, cruiseSpeed: 12 };
    const text = qgcPlan([command(178, [0, speed, -1]), takeoff(), ...items, ending], { mission });
    const check = (zones) => validateMission(text, { home_amsl_m }, { ...LIMITS, vehicle, zones }).verdict;
    expect(check([])).toBe("safe");
    for (let sample = 0; sample < 30; sample++) {
      const point = track[Math.floor(track.length * random())];
      verdicts[check([{ inclusion: false, center: at(...point), radius_m }])]++;
    }
  }
  expect(verdicts.safe).toBe(0);
  // These are the points that only the room covers.
  expect(verdicts.unchecked).toBeGreaterThan(5 * MISSIONS);
});
