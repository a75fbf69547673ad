// A drone that flies command plans as docs/plans.md describes them, a few metres at a time.
// It imports nothing, and takes its geometry from the navigator's formulas: haversines and bearings.
const R = 6371000;
const RAD = Math.PI / 180;
const STEP = 4;

export const USUAL = {
  max_alt_m: 120,
  min_alt_m: 2,
  max_speed_mps: 15,
  geofence_radius_m: 500,
  min_battery_pct: 25,
  margin_m: 0,
  return_alt_m: 0,
  max_actions: 6,
  zones: [],
};
const ENERGY = {
  pct_per_min: 4,
  pct_per_km: 1,
  pct_per_100m_climb: 1,
  cruise_mps: 5,
  climb_mps: 2.5,
  descent_mps: 1.5,
};

/** Metres east and north of `home`. */
export function offset(home, [lat, lon]) {
  const [from, to, turn] = [home[0] * RAD, lat * RAD, (lon - home[1]) * RAD];
  const half = Math.sin((to - from) / 2) ** 2 + Math.cos(from) * Math.cos(to) * Math.sin(turn / 2) ** 2;
  const far = 2 * R * Math.asin(Math.sqrt(half));
  const bearing = Math.atan2(
    Math.sin(turn) * Math.cos(to),
    Math.cos(from) * Math.sin(to) - Math.sin(from) * Math.cos(to) * Math.cos(turn),
  );
  return [far * Math.sin(bearing), far * Math.cos(bearing)];
}

/** The latitude and longitude that lie so many metres east and north of `home`. */
export function destination(home, east, north) {
  if (east === 0 && north === 0) return [...home];
  const [from, arc, bearing] = [home[0] * RAD, Math.hypot(east, north) / R, Math.atan2(east, north)];
  const to = Math.asin(Math.sin(from) * Math.cos(arc) + Math.cos(from) * Math.sin(arc) * Math.cos(bearing));
  const turn = Math.atan2(
    Math.sin(bearing) * Math.sin(arc),
    Math.cos(from) * Math.cos(arc) - Math.sin(from) * Math.sin(arc) * Math.cos(bearing),
  );
  return [to / RAD, ((home[1] + turn / RAD + 540) % 360) - 180];
}

/** A function from a place to its room: metres on the right side of the zone, negative on the wrong one. */
export function roomIn(zone, home) {
  const sign = zone.inclusion ? 1 : -1;
  if (!zone.polygon) {
    const [cx, cy] = offset(home, zone.center);
    return (x, y) => sign * (zone.radius_m - Math.sqrt((x - cx) ** 2 + (y - cy) ** 2));
  }
  const corners = zone.polygon.map((corner) => offset(home, corner));
  return (x, y) => {
    let [winding, nearest] = [0, Infinity];
    for (let i = 0; i < corners.length; i++) {
      const [a, b] = [corners[i], corners[(i + 1) % corners.length]];
      const [ax, ay, bx, by] = [a[0] - x, a[1] - y, b[0] - x, b[1] - y];
      const area = ax * by - ay * bx;
      const edge = Math.sqrt((bx - ax) ** 2 + (by - ay) ** 2);
      const beside = ax * (bx - ax) + ay * (by - ay) < 0 && bx * (bx - ax) + by * (by - ay) > 0;
      winding += Math.atan2(area, ax * bx + ay * by);
      nearest = Math.min(nearest, Math.sqrt(ax * ax + ay * ay), beside ? Math.abs(area) / edge : Infinity);
    }
    return sign * (Math.abs(winding) > 3 ? nearest : -nearest);
  };
}

/**
 * Flies the actions, and reports how near it came to each limit: `room` is negative where one was broken.
 * `fault` names an order that it could not follow.
 */
export function fly(actions, telemetry, given = {}) {
  const limits = { ...USUAL, ...given };
  const model = { ...ENERGY, ...given.energy };
  const home = [telemetry.home_lat, telemetry.home_lon];
  const zones = limits.zones.map((zone) => roomIn(zone, home));
  let [x, y] = offset(home, [telemetry.lat, telemetry.lon]);
  let { alt_m: z, airborne, battery_pct: battery } = telemetry;
  let speed = Math.min(model.cruise_mps, limits.max_speed_mps);
  let seconds = 0;
  const room = {
    ceiling: Infinity,
    floor: Infinity,
    radius: Infinity,
    zones: Infinity,
    speed: Infinity,
    reserve: Infinity,
  };
  const note = (name, value) => {
    room[name] = Math.min(room[name], value);
  };
  const price = (time, ground, rise) =>
    (time / 60) * model.pct_per_min +
    (ground / 1000) * model.pct_per_km +
    (Math.max(0, rise) / 100) * model.pct_per_100m_climb;
  const returnHeight = () => Math.max(z, limits.min_alt_m, limits.return_alt_m);
  const lookDown = (east, north) => {
    note("radius", limits.geofence_radius_m - limits.margin_m - Math.sqrt(east * east + north * north));
    for (const zone of zones) note("zones", zone(east, north) - limits.margin_m);
  };
  const look = (cruising) => {
    lookDown(x, y);
    note("ceiling", limits.max_alt_m - z);
    if (cruising) note("floor", z - limits.min_alt_m);
    const [top, far] = [returnHeight(), Math.sqrt(x * x + y * y)];
    const time = (top - z) / model.climb_mps + far / speed + top / model.descent_mps;
    note("reserve", battery - price(time, far, top - z) - limits.min_battery_pct);
  };
  const spend = (time, ground, rise) => {
    seconds += time;
    battery -= price(time, ground, rise);
  };
  const go = (toX, toY, toZ, cruising = true) => {
    const [fromX, fromY, fromZ] = [x, y, z];
    const [ground, rise] = [Math.hypot(toX - x, toY - y), toZ - z];
    const time = Math.max(ground / speed, rise / model.climb_mps, -rise / model.descent_mps);
    const steps = Math.min(2000, Math.ceil(ground / STEP) + 1);
    for (let step = 1; step <= steps; step++) {
      const done = step / steps;
      [x, y, z] = [fromX + (toX - fromX) * done, fromY + (toY - fromY) * done, fromZ + rise * done];
      spend(time / steps, ground / steps, rise / steps);
      look(cruising);
    }
  };
  const land = () => {
    if (airborne) spend(Math.max(0, z) / model.descent_mps, 0, 0);
    [z, airborne] = [airborne ? Math.min(z, 0) : z, false];
  };
  const ORDERS = {
    takeoff({ alt_m }) {
      go(x, y, alt_m, false);
      airborne = true;
      look(true);
    },
    hover({ s }) {
      spend(s, 0, 0);
      look(true);
    },
    goto: ({ lat, lon, alt_m }) => go(...offset(home, [lat, lon]), alt_m),
    move: ({ dx_m, dy_m, dz_m }) => go(x + dx_m, y + dy_m, z + dz_m),
    set_speed({ mps }) {
      speed = mps;
      note("speed", Math.min(limits.max_speed_mps - mps, mps - 0.1));
      if (airborne) look(true);
    },
    orbit({ radius_m, turns }) {
      const [centerX, centerY] = [x, y];
      go(x, y + radius_m, z);
      for (let degree = 0; degree < 360; degree += 3) {
        lookDown(centerX + radius_m * Math.sin(degree * RAD), centerY + radius_m * Math.cos(degree * RAD));
      }
      const ground = 2 * Math.PI * radius_m * turns;
      spend(ground / speed, ground, 0);
      go(centerX, centerY, z);
    },
    survey_grid({ w_m, h_m, spacing_m, alt_m }) {
      const [centerX, centerY] = [x, y];
      const gaps = Math.ceil(w_m / spacing_m);
      go(x, y, alt_m);
      for (let lane = 0, edge = -h_m / 2; lane <= gaps; lane++, edge = -edge) {
        go(centerX - w_m / 2 + (w_m * lane) / gaps, centerY + edge, z);
        go(x, centerY - edge, z);
      }
      go(centerX, centerY, z);
    },
    return_home() {
      go(x, y, returnHeight(), false);
      go(0, 0, z);
      land();
    },
    land,
    abort: land,
  };
  const faultOf = (order, index) => {
    const { action, ...fields } = order;
    const sizes = ["radius_m", "turns", "w_m", "h_m", "spacing_m", "distance_m", "mps"];
    if (index >= limits.max_actions) return "too many";
    if (["end", "abort", "clarify", "refuse"].includes(actions[index - 1]?.action)) return "after the end";
    if (Object.values(fields).some((value) => typeof value === "number" && !(Math.abs(value) <= 1e12)))
      return "no number";
    if (sizes.some((size) => fields[size] <= 0) || fields.s < 0) return "no size";
    if (fields.spacing_m < 0.5 || fields.w_m / fields.spacing_m > 1000) return "endless sweep";
    if (Math.abs(fields.lat) > 90 || Math.abs(fields.lon) > 180) return "no place";
    if (action === "takeoff") return airborne || fields.alt_m <= z ? "cannot take off" : undefined;
    const flies = ["hover", "goto", "move", "orbit", "survey_grid", "return_home"].includes(action);
    return flies && !airborne ? "on the ground" : undefined;
  };
  if (airborne) look(true);
  const stops = [];
  for (const [index, order] of actions.entries()) {
    const fault = faultOf(order, index);
    if (fault) return { fault, room, stops };
    ORDERS[order.action]?.(order);
    stops.push([x, y]);
  }
  return { room, stops, airborne, battery, seconds };
}
