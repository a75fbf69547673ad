// Mission files as ground stations write them, from metres east and north of one home.
import { destination } from "./drone.mjs";

export const HOME = [46.2, 7.3];
export const HOME_AMSL = 480;

export const at = (east, north) => destination(HOME, east, north);

export const command = (id, params = [], frame = 2) => ({
  command: id,
  frame,
  params: Array.from({ length: 7 }, (_, place) => (place in params ? params[place] : 0)),
});

/** A command with a position. `first` holds any of its first four parameters. */
export const place = (id, east, north, alt = 20, first = [], frame = 3) =>
  command(id, [...[0, 1, 2, 3].map((number) => first[number] ?? 0), ...at(east, north), alt], frame);

export const takeoff = (alt = 20) => place(22, 0, 0, alt, [15]);
export const waypoint = (east, north, alt = 20, frame = 3) => place(16, east, north, alt, [], frame);
export const jump = (target, repeats) => command(177, [target, repeats]);
export const RETURN = command(20);

export const circle = (inclusion, east, north, radius) => ({
  version: 1,
  inclusion,
  circle: { center: at(east, north), radius },
});

export const polygon = (inclusion, corners) => ({ version: 1, inclusion, polygon: corners.map(([x, y]) => at(x, y)) });

export const box = (inclusion, west, south, east, north) =>
  polygon(inclusion, [
    [west, north],
    [east, north],
    [east, south],
    [west, south],
  ]);

/** A survey, as a complex item with the items that it flies. */
export const survey = (items, complexItemType = "survey") => ({
  type: "ComplexItem",
  complexItemType,
  version: 5,
  TransectStyleComplexItem: { version: 1, TurnAroundDistance: 10, Items: items },
});

/** The text of a QGroundControl plan for a PX4 quadrotor. `mission` and `top` replace keys. */
export function qgcPlan(items, { zones = [], mission = {}, top = {} } = {}) {
  let count = 0;
  const numbered = (item) => {
    const { type, TransectStyleComplexItem: transects } = item;
    if (!type) return { autoContinue: true, doJumpId: ++count, type: "SimpleItem", ...item };
    if (transects?.Items.length)
      return { ...item, TransectStyleComplexItem: { ...transects, Items: transects.Items.map(numbered) } };
    count++;
    return item;
  };
  const plan = {
    fileType: "Plan",
    geoFence: {
      circles: zones.filter((zone) => zone.circle),
      polygons: zones.filter((zone) => zone.polygon),
      version: 2,
    },
    groundStation: "QGroundControl",
    mission: {
      cruiseSpeed: 15,
      firmwareType: 12,
      hoverSpeed: 5,
      items: items.map(numbered),
      plannedHomePosition: [...HOME, HOME_AMSL],
      vehicleType: 2,
      version: 2,
      ...mission,
    },
    rallyPoints: { points: [], version: 2 },
    version: 1,
    ...top,
  };
  return `${JSON.stringify(plan, null, 4)}\n`;
}

/** The text of a QGC WPL 110 file. A `home` of null leaves that row out. */
export function waypoints(items, home = waypoint(0, 0, HOME_AMSL, 0)) {
  const rows = [...(home ? [home] : []), ...items].map(({ command: id, frame, params }, index) =>
    [index, Number(index === 0), frame, id, ...params.map((param) => param?.toFixed(8) ?? "nan"), 1].join("\t"),
  );
  return `${["QGC WPL 110", ...rows].join("\n")}\n`;
}
