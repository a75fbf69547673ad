import { range, sigmoid, sum } from "../../base/statistics.js";
import { soften } from "../bins.js";
import { HIKERS, RESERVE, UNREACHABLE } from "./map.js";
import { routes, type World } from "./world.js";

const TRIP_TEMPERATURE = 0.6;
/** The spare battery at which risk is level 4, 3, 2, 1 and 0. */
const RISK_KNOTS = [0, 4, 8, 14, 24];
const RISK_WIDTH = 0.45;

/** In option order: the four directions, hover, return_home, unknown. */
function moveWeights(world: World): number[] {
  const { battery, drone, base, toBase } = world;
  const goHome = [0, 0, 0, 0, 0, 1, 0];
  if (world.rescued === HIKERS) return goHome;
  if (!world.sensorOk) return toBase[drone] + RESERVE > battery ? goHome : [0, 0, 0, 0, 0, 0, 1];

  const trips = routes(world).map((way) => way?.trip ?? UNREACHABLE);
  const best = Math.min(...trips);
  const go = best < UNREACHABLE ? sigmoid((battery - best - RESERVE + 0.5) / 0.5) : 0;
  const shares = trips.map((trip) => Math.exp((best - trip) / TRIP_TEMPERATURE));
  const scale = go / sum(shares);
  const rest = drone === base ? [1 - go, 0, 0] : [0, 1 - go, 0];
  return [...shares.map((share) => share * scale), ...rest];
}

function riskWeights({ battery, toBase, drone }: World): number[] {
  const spare = Math.max(0, battery - toBase[drone]);
  const top = RISK_KNOTS.length - 1;
  const knot = RISK_KNOTS.findLastIndex((value) => value <= spare);
  const level = knot === top ? 0 : top - knot - (spare - RISK_KNOTS[knot]) / (RISK_KNOTS[knot + 1] - RISK_KNOTS[knot]);
  return range(RISK_KNOTS.length).map((candidate) => Math.exp(-((candidate - level) ** 2) / (2 * RISK_WIDTH ** 2)));
}

export const oracle = (world: World): { move: number[]; risk: number[] } => ({
  move: soften(moveWeights(world), 0.01),
  risk: soften(riskWeights(world), 0.005),
});
