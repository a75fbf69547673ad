// QGroundControl's .plan files. They carry keys for the editor, which are passed over.
import { Field } from "../field.js";
import { MAX_CORNERS, MAX_ZONES, type RallyPoint, readCorners, readRadius, type Zone } from "../zones.js";
import { CMD, FRAME, isWinged } from "./mavlink.js";
import { type Command, MAX_ITEMS, type Mission, type MissionItem, type Pattern } from "./mission.js";

const listOrNone = (field: Field, max: number): Field[] => (field.given ? field.list(0, max) : []);

const numberOrNull = (field: Field): number | null => (field.given ? field.number() : null);

function checkVersion(parent: Field, known: readonly number[]): void {
  const version = parent.member("version");
  if (version.given && !known.includes(version.value as number)) version.refuse(known.join(" or "));
}

/** Other keys are passed over, so a fence under one of these in another spelling would go unchecked. */
function checkSpelling(parent: Field, keys: readonly string[]): void {
  for (const written of Object.keys(parent.value as object)) {
    const meant = keys.find((key) => key.toLowerCase() === written.toLowerCase().replace(/[\s_-]/g, ""));
    if (meant === undefined || meant === written) continue;
    new Field(written, `a key of ${parent.path || "the file"}`, parent.code).refuse(`spelt "${meant}"`);
  }
}

function readCommand(item: Field, nextIndex: number): Command {
  const [id, coordinate, autocontinue] = ["doJumpId", "coordinate", "autoContinue"].map((key) => item.member(key));
  const params = item.member("params");
  // The oldest files keep the position apart.
  const isOld = coordinate.given && Array.isArray(params.value) && params.value.length === 4;
  return {
    index: id.given ? id.whole(0, 1e9) : nextIndex,
    command: item.member("command").whole(0, 65535),
    frame: item.member("frame").whole(0, 255),
    params: (isOld ? [...params.list(), ...coordinate.list(3, 3)] : params.list(7, 7)).map(numberOrNull),
    autocontinue: !autocontinue.given || autocontinue.boolean(),
  };
}

/** A survey or a corridor scan stores the items that it flies. Other patterns store none. */
function storedItems(item: Field): Field[] {
  const transects = item.member("TransectStyleComplexItem");
  return transects.given ? listOrNone(transects.member("Items"), MAX_ITEMS) : [];
}

function readPattern(item: Field, index: number): Pattern {
  const outline = listOrNone(item.member("polygon"), MAX_CORNERS).map((corner) => corner.latLon());
  return { index, pattern: item.member("complexItemType").text(), outline };
}

/** The items that QGroundControl makes of a landing pattern when it uploads, less those for the camera. */
function landingItems(item: Field, firstIndex: number): Command[] {
  const type = item.member("complexItemType").value;
  const relative = item.member("altitudesAreRelative");
  if ((type !== "fwLandingPattern" && type !== "vtolLandingPattern") || !relative.given) return [];
  const frame = relative.boolean() ? FRAME.relative : FRAME.seaLevel;
  const coordinates = (field: Field): number[] => [...field.latLon(), field.list(3, 3)[2].number()];
  const approach = coordinates(item.member("loiterCoordinate").optional() ?? item.member("landingApproachCoordinate"));
  const circles = item.member("useLoiterToAlt").optional()?.boolean() ?? true;
  const setsSpeed = item.member("useDoChangeSpeed").optional()?.boolean();
  const orders: Command[] = [];
  const add = (command: number, frame: number, ...params: number[]): number =>
    orders.push({ index: firstIndex + orders.length, command, frame, params, autocontinue: true });
  add(CMD.landStart, FRAME.none, 0, 0, 0, 0, 0, 0, 0);
  if (setsSpeed) add(CMD.changeSpeed, FRAME.none, 0, item.member("finalApproachSpeed").number(), -1, 0, 0, 0, 0);
  if (circles) add(CMD.loiterToHeight, frame, 1, item.member("loiterRadius").number(), 0, 1, ...approach);
  else add(CMD.waypoint, frame, 0, 0, 0, 0, ...approach);
  const ground = coordinates(item.member("landCoordinate"));
  add(type === "fwLandingPattern" ? CMD.land : CMD.vtolLand, frame, 0, 0, 0, 0, ...ground);
  return orders;
}

function readItems(list: readonly Field[], items: MissionItem[], nested: boolean): MissionItem[] {
  for (const item of list) {
    const type = item.member("type");
    const nextIndex = (items.at(-1)?.index ?? 0) + 1;
    if (type.value === "SimpleItem") items.push(readCommand(item, nextIndex));
    else if (type.value !== "ComplexItem" || nested) type.refuse(`"SimpleItem"${nested ? "" : ' or "ComplexItem"'}`);
    else {
      const [stored, landing] = [storedItems(item), landingItems(item, nextIndex)];
      if (stored.length > 0) readItems(stored, items, true);
      else if (landing.length > 0) items.push(...landing);
      else items.push(readPattern(item, nextIndex));
    }
  }
  return items;
}

function readCircle(field: Field): Zone {
  const circle = field.member("circle");
  const radius_m = readRadius(circle.member("radius"));
  const homeCentered = field.member("homeCentered");
  if (homeCentered.given && homeCentered.boolean()) return { inclusion: true, center: "home", radius_m };
  return { inclusion: field.member("inclusion").boolean(), center: circle.member("center").latLon(), radius_m };
}

function readZones(fence: Field): Zone[] {
  if (!fence.given) return [];
  checkVersion(fence, [1, 2]);
  checkSpelling(fence, ["polygon", "polygons", "circles"]);
  fence.only(["version", "polygon", "polygons", "circles", "breachReturn", "parameters"]);
  const single = fence.member("polygon");
  return [
    ...(single.given && single.list().length > 0 ? [{ inclusion: true, polygon: readCorners(single) }] : []),
    ...listOrNone(fence.member("polygons"), MAX_ZONES).map((field) => ({
      inclusion: field.member("inclusion").boolean(),
      polygon: readCorners(field.member("polygon")),
    })),
    ...listOrNone(fence.member("circles"), MAX_ZONES).map(readCircle),
  ];
}

function readRally(rally: Field): RallyPoint[] {
  if (!rally.given) return [];
  checkVersion(rally, [1, 2, 3]);
  checkSpelling(rally, ["points"]);
  return listOrNone(rally.member("points"), MAX_ZONES).map((point) => {
    const bare = Array.isArray(point.value);
    const coordinate = bare ? point : point.member("coordinate");
    return {
      position: coordinate.latLon(),
      alt_m: numberOrNull(coordinate.list(3, 3)[2]) ?? 0,
      frame: bare ? FRAME.relative : point.member("frame").whole(0, 255),
    };
  });
}

function readHome(home: Field): Pick<Mission, "home" | "home_amsl_m"> {
  const [lat, lon, alt] = home.given ? home.list(2, 3) : [];
  if (!lat?.given && !lon?.given) return { home: null, home_amsl_m: null };
  return { home: home.latLon(), home_amsl_m: alt ? numberOrNull(alt) : null };
}

export function readQgcPlan(json: unknown): Mission {
  const fileType = new Field(json, "the file", "bad_mission").member("fileType");
  if (fileType.value !== "Plan") new Field(fileType.value, "fileType", "bad_mission").refuse('"Plan"');
  const root = new Field(json, "", "bad_mission");
  const mission = root.member("mission");
  checkVersion(root, [1]);
  checkSpelling(root, ["geoFence", "rallyPoints"]);
  checkVersion(mission, [2]);
  const [firmware, vehicle] = [mission.member("firmwareType"), mission.member("vehicleType")].map((field) =>
    field.given ? field.whole(0, 255) : 0,
  );
  return {
    ...readHome(mission.member("plannedHomePosition")),
    items: readItems(mission.member("items").list(0, MAX_ITEMS), [], false),
    zones: readZones(root.member("geoFence")),
    rally: readRally(root.member("rallyPoints")),
    firmware,
    vehicle,
    speed_mps: numberOrNull(mission.member(isWinged(vehicle) ? "cruiseSpeed" : "hoverSpeed")),
    doubts: [],
  };
}

export function writeQgcPlan(mission: Mission, commands: readonly Command[]): string {
  const { home, zones, rally } = mission;
  const speed = mission.speed_mps ?? 5;
  const rallyIsRelative = rally.every(({ frame }) => frame === FRAME.relative);
  const plan = {
    fileType: "Plan",
    version: 1,
    groundStation: "skycmd",
    mission: {
      version: 2,
      firmwareType: mission.firmware,
      vehicleType: mission.vehicle,
      cruiseSpeed: speed,
      hoverSpeed: speed,
      plannedHomePosition: [...(home ?? [0, 0]), mission.home_amsl_m ?? 0],
      items: commands.map(({ index, command, frame, params, autocontinue }) => ({
        type: "SimpleItem",
        doJumpId: index,
        command,
        frame,
        params,
        autoContinue: autocontinue,
      })),
    },
    geoFence: {
      version: 2,
      polygons: zones.flatMap((zone) => ("polygon" in zone ? [{ version: 1, ...zone }] : [])),
      circles: zones.flatMap((zone) => {
        if ("polygon" in zone) return [];
        const circle = { center: zone.center === "home" ? (home ?? [0, 0]) : zone.center, radius: zone.radius_m };
        return [{ version: 1, inclusion: zone.inclusion, circle }];
      }),
    },
    rallyPoints: {
      version: rallyIsRelative ? 2 : 3,
      points: rally.map(({ position, alt_m, frame }) =>
        rallyIsRelative ? [...position, alt_m] : { coordinate: [...position, alt_m], frame },
      ),
    },
  };
  return `${JSON.stringify(plan, null, 2)}\n`;
}
