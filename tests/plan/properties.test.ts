import fc from "fast-check";
import { expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import * as api from "../../src/plan.js";
import { roomIn } from "../support/drone.mjs";
import {
  box,
  circle,
  command,
  HOME,
  place,
  polygon,
  qgcPlan,
  takeoff,
  waypoint,
  waypoints,
} from "../support/missions.mjs";
import { examine, randomCase } from "../support/plan-properties.mjs";

const cases = (count) => Array.from({ length: count }, (_, number) => randomCase(createRandom(7, number)));

test("the properties hold on random plans", () => {
  const found = cases(800).map((sample) => examine(api, sample));
  expect(found.flatMap(({ failures }, number) => failures.map((failure) => `${number}: ${failure}`))).toEqual([]);
  for (const kind of ["approved", "corrected", "bad start", "bad input"]) {
    expect(found.filter((result) => result.kind === kind).length, kind).toBeGreaterThan(25);
  }
});

test.each([
  [{ max_alt_m: 999 }, "3: ceiling"],
  [{ geofence_radius_m: 9999 }, "3: radius"],
  [{ zones: [] }, "3: zones"],
  [{ min_battery_pct: 0 }, "3: reserve"],
])("the simulator catches a validator that works to %j", (lax, failure) => {
  const loosened = (work) => (plan, telemetry, limits) => work(plan, telemetry, { ...limits, ...lax });
  const broken = { ...api, validatePlan: loosened(api.validatePlan), toMission: loosened(api.toMission) };
  const failures = new Set();
  for (const sample of cases(400).filter(({ spoiled }) => !spoiled)) {
    for (const found of examine(broken, sample).failures) failures.add(found);
    if (failures.has(failure)) break;
  }
  expect([...failures]).toContain(failure);
});

const expectFinite = (result) =>
  JSON.stringify(result, (key, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`${key} is ${value}`);
    return value;
  });

test("no value at all, in any place, throws or is approved", () => {
  const junk = fc.anything({ withBigInt: true, withMap: true, withNullPrototype: true, withBoxedValues: true });
  const telemetry = {
    lat: HOME[0],
    lon: HOME[1],
    alt_m: 0,
    home_lat: HOME[0],
    home_lon: HOME[1],
    battery_pct: 100,
    airborne: false,
  };
  expect(api.validatePlan([], telemetry, { zones: [] }).verdict).toBe("safe");
  fc.assert(
    fc.property(junk, (value) => {
      const results = [
        api.validatePlan([value], telemetry),
        api.validatePlan([], value),
        api.validatePlan([], telemetry, { zones: [value] }),
        api.validateMission(value),
      ];
      expectFinite(results);
      expect(results.map(({ verdict }) => verdict)).toEqual(Array(4).fill("unchecked"));
    }),
    { numRuns: 500 },
  );
});

test("no mission throws, or gives a number that is not finite, in its result or its map", () => {
  const ids = [16, 17, 18, 19, 20, 21, 22, 31, 36, 82, 84, 85, 93, 94, 113, 177, 178, 179, 186, 600, 601, 3000];
  const number = fc.oneof(
    fc.constantFrom(null, 0, 0, 1, 2, -1, 30, 359.9999999, 1e308, -1e308, 1e-320),
    fc.integer({ min: -50, max: 50 }),
  );
  const item = fc
    .tuple(
      fc.constantFrom(...ids),
      fc.array(number, { minLength: 7, maxLength: 7 }),
      fc.constantFrom(3, 3, 3, 0, 2, 10),
    )
    .chain(([id, params, frame]) =>
      fc.constantFrom(command(id, params, frame), place(id, 99 * (params[4] % 7), 9, params[6], params, frame)),
    );
  const zones = [circle(false, 150, 0, 30), box(true, -300, -300, 300, 300)];
  const verdicts = { safe: 0, unsafe: 0, unchecked: 0 };
  fc.assert(
    fc.property(fc.array(item, { maxLength: 6 }), fc.constantFrom(1, 2, 20), (items, vehicleType) => {
      for (const text of [qgcPlan(items, { zones, mission: { vehicleType, firmwareType: 0 } }), waypoints(items)]) {
        const result = api.validateMission(text, {}, { allow_hover: true });
        verdicts[result.verdict]++;
        expectFinite(result);
        expect(api.drawMap(text)).not.toMatch(/="[^"]*(NaN|Infinity)/);
      }
    }),
    { numRuns: 300 },
  );
  for (const [verdict, count] of Object.entries(verdicts)) expect(count, verdict).toBeGreaterThan(5);
});

test("a leg's clearance of a concave polygon is what fine sampling finds", () => {
  const random = createRandom(3);
  const spot = () => [400 * random() - 200, 400 * random() - 200];
  let breaches = 0;
  for (let trial = 0; trial < 150; trial++) {
    const size = 3 + Math.floor(40 * random());
    const corners = Array.from({ length: size }, (_, corner) => {
      const [angle, far] = [(2 * Math.PI * corner) / size, 30 + 200 * random()];
      return [far * Math.cos(angle), far * Math.sin(angle)];
    });
    const zone = polygon(trial % 2 === 0, trial % 3 ? corners : corners.toReversed());
    const [from, to] = [spot(), spot()];
    const room = roomIn(zone, HOME);
    const samples = Array.from({ length: 1001 }, (_, step) =>
      room(...from.map((start, axis) => start + ((to[axis] - start) * step) / 1000)),
    );
    const least = Math.min(...samples);
    const text = qgcPlan([takeoff(), waypoint(...from), waypoint(...to)], { zones: [zone] });
    const breach = api
      .validateMission(text, {}, { margin_m: 10 })
      .violations.find(({ index, code }) => index === 3 && code.endsWith("_zone"));
    if (!breach) expect(least).toBeGreaterThan(10);
    // The samples are at most 0.6 m apart.
    else expect(Math.abs(least - breach.value - 0.15)).toBeLessThan(0.16);
    breaches += Number(Boolean(breach));
  }
  expect(breaches).toBeGreaterThan(30);
  expect(breaches).toBeLessThan(145);
});
