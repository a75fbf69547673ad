// The vehicles that a mission could be for.
import type { VehicleName } from "../limits.js";
import { CMD, FIRMWARE, isMultirotor, isWinged, TYPE } from "../mission/mavlink.js";
import type { Mission } from "../mission/mission.js";
import { ARDUCOPTER } from "./arducopter.js";
import { ARDUPLANE, QUADPLANE } from "./arduplane.js";
import { PX4_MULTICOPTER, PX4_PLANE, PX4_VTOL } from "./px4.js";
import type { Vehicle } from "./vehicle.js";

const ALL_VEHICLES = [ARDUCOPTER, PX4_MULTICOPTER, ARDUPLANE, QUADPLANE, PX4_PLANE, PX4_VTOL];

export const vehicleNamed = (name: VehicleName): Vehicle =>
  ALL_VEHICLES.find((other) => other.name === name) as Vehicle;

function typeOf({ vehicle, items }: Mission): number {
  if (isMultirotor(vehicle)) return TYPE.quadrotor;
  if (vehicle !== TYPE.fixedWing) return isWinged(vehicle) ? TYPE.vtol : vehicle;
  // A quadplane calls itself a fixed wing unless it is told otherwise.
  const vertical: number[] = [CMD.vtolTakeoff, CMD.vtolLand, CMD.transition];
  return items.some((item) => "command" in item && vertical.includes(item.command)) ? TYPE.vtol : vehicle;
}

/** All six for a text file, and none for a .plan that names some other kind. */
export function candidatesFor(mission: Mission): Vehicle[] {
  const type = typeOf(mission);
  return ALL_VEHICLES.filter(
    (vehicle) => [FIRMWARE.any, vehicle.firmware].includes(mission.firmware) && [TYPE.any, vehicle.type].includes(type),
  );
}
