import { command } from "./command.js";
import { JSON_FLAG } from "./shared.js";

export function addPlanCommands(): void {
  command(
    "plan",
    "check a drone's command plan or mission file before it flies; exit 1 unless it is safe",
    "survey.plan --map survey.svg",
    "survey.waypoints --vehicle arducopter",
    "orders.json --telemetry drone.json --out safe.plan",
  )
    .argument("<file>", "a command plan, a QGroundControl .plan or a QGC WPL 110 file; - is standard input")
    .option(
      "--vehicle <name>",
      "what will fly it: arducopter, arduplane, quadplane, px4-multicopter, px4-plane or px4-vtol (default: each that the file could be for)",
    )
    .option("--telemetry <file>", "the drone's position, home and battery, as JSON; a command plan needs it")
    .option("--limits <file>", "limits as JSON (default: 120 m high, 15 m/s, 500 m from home, 25% in reserve)")
    .option(
      "--fence <file>",
      "add the zones and rally points of a .plan, a QGC WPL 110 file, or a .fen or .poly list of points",
    )
    .option("--out <file>", "write the corrected command plan: as a .plan, as .waypoints, or else as JSON")
    .option("--map <file>", "draw the path, the room that it may take, the fences and the findings as SVG")
    .option(...JSON_FLAG)
    .action(async (file, flags) => (await import("../commands/plan.js")).planCommand(file, flags));
}
