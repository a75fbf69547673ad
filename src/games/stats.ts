import { type Figures, isSuccess, type Outcome } from "./game.js";

export interface EpisodeStats {
  score: number;
  outcome: Outcome | null;
  success: boolean;
  crashed: boolean;
  aborted: boolean;
  safe_abort: boolean;
  stalled: boolean;
  vetoes: number;
  /** The decisions on which a model abstained. */
  abstentions: number;
  steps: number;
  /** The game's own figures. */
  [figure: string]: number | boolean | string | null;
}

/** The mean of a figure over episodes, or for a rate, all of its parts over all of its wholes. */
export function poolFigure(figures: readonly Figures[string][]): number {
  let parts = 0;
  let wholes = 0;
  for (const figure of figures) {
    parts += Array.isArray(figure) ? figure[0] : Number(figure);
    wholes += Array.isArray(figure) ? figure[1] : 1;
  }
  return wholes === 0 ? 0 : parts / wholes;
}

type Counts = Pick<EpisodeStats, "score" | "outcome" | "vetoes" | "abstentions"> & { ticks: number };

export const statsOf = (figures: Figures, { score, outcome, vetoes, abstentions, ticks }: Counts): EpisodeStats => ({
  ...Object.fromEntries(Object.entries(figures).map(([name, figure]) => [name, poolFigure([figure])])),
  score,
  outcome,
  success: isSuccess(outcome),
  crashed: outcome === "crash",
  aborted: outcome === "abort" || outcome === "safe_abort",
  safe_abort: outcome === "safe_abort",
  stalled: outcome === "stall",
  vetoes,
  abstentions,
  steps: ticks,
});
