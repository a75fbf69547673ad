import { leg, type Move, type World } from "./world.js";

/** Keeps the battery at or above the cost of flying home. `return_home` keeps that true, so it is always left. */
export function veto(world: World, move: Move): { answers: { move: Move }; reason: string } | undefined {
  const affordable = (candidate: Move): boolean => {
    const flown = leg(world, candidate);
    return flown !== undefined && world.battery - flown.cost >= world.toBase[flown.cell];
  };
  if (move === "return_home" || affordable(move)) return undefined;
  if (leg(world, move))
    return { answers: { move: "return_home" }, reason: "too little battery would be left to get home" };
  return {
    answers: { move: affordable("hover") ? "hover" : "return_home" },
    reason: "a rock or the edge is in the way",
  };
}
