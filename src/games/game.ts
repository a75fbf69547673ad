// What a game is made of. docs/games.md explains each member.
import type { Random } from "../base/random.js";
import type { Legal } from "../schema/legal.js";
import type { ChoiceQuestion, Questions, ScoreQuestion } from "../schema/question.js";
import type { State } from "../schema/state.js";
import type { VetoContext } from "../schema/veto.js";

/** Answers as a game gets them: a choice as its key, a score as its level, a noul as a boolean. */
export type Decision<Asked extends Questions = Questions, Fallback extends string = never> = {
  [Id in keyof Asked]: Asked[Id] extends infer One
    ? One extends ChoiceQuestion<infer Key>
      ? Key | Fallback
      : One extends ScoreQuestion
        ? number
        : boolean
    : never;
};

/** For each question an answer, which for a score may lie between two levels, or probabilities in option order. */
export type Labels<Asked extends Questions = Questions> = {
  [Id in keyof Asked]: Decision<Asked>[Id] | ArrayLike<number>;
};

export const OUTCOMES = ["success", "safe_abort", "failure", "crash", "abort", "stall", "timeout"] as const;

/** How an episode ended. The first two count as a success. */
export type Outcome = (typeof OUTCOMES)[number];

export const isSuccess = (outcome: Outcome | null): boolean => outcome === "success" || outcome === "safe_abort";

export interface StepResult {
  reward?: number;
  done?: boolean;
  /** A word for what happened on this tick, such as `passed`. */
  event?: string;
  /** Ends the episode. One that is `done` without it is a success. */
  outcome?: Outcome;
}

export interface Tick {
  /** Whether a decision was due, and so whether the veto has checked these answers. */
  due: boolean;
  /** Whether somebody answered on this tick. If not, the answers are the held ones. */
  fresh: boolean;
}

export interface Veto<Asked extends Questions = Questions, Fallback extends string = never> {
  answers: Partial<Decision<Asked, Fallback>>;
  reason: string;
}

/** Texts by language code. `en` stands for the language of the canonical question. */
export type Phrases = Readonly<Record<string, readonly string[]>>;

/** Other ways to ask one question. Options go by canonical key: a score's levels are `0`, `1` and so on. */
export interface Wordings {
  instructions?: Phrases;
  synonyms?: Readonly<Record<string, readonly string[]>>;
  descriptions?: Readonly<Record<string, Phrases>>;
}

export type GameOptions = Readonly<Record<string, number | boolean | string>>;

export type Figures = Readonly<Record<string, number | readonly [part: number, whole: number]>>;

export interface GameDefinition<
  World = unknown,
  Asked extends Questions = Questions,
  Options extends GameOptions = GameOptions,
  Fallback extends string = never,
> {
  name: string;
  /** Raise it when a seed would play differently, or a state would mean something else. */
  version?: number;
  /** The first is the action. */
  questions: Asked;
  /** The ids of the questions whose answers reach `step`. The default is the first. */
  acts?: readonly (keyof Asked & string)[];
  /** The ids of the scores that reach `step` as their expected level, such as 1.4, and not as the likeliest. */
  continuous?: readonly (keyof Asked & string)[];
  /** The game's settings, with their defaults. */
  options?: Options;
  start(random: Random, options: Options): World;
  /** All that a model sees. */
  observe(world: World): State;
  oracle?(world: World, random: Random): Labels<NoInfer<Asked>>;
  /** The options that each question may take now. No player, in training or in play, takes another. */
  legal?(world: World): Legal<Record<keyof NoInfer<Asked>, Questions[string]>>;
  /** What to do when the model abstains, or the state cannot be read. It goes through the veto. The default is `hold`. */
  fallback?:
    | Partial<Decision<NoInfer<Asked>, NoInfer<Fallback>>>
    | ((world: World) => Partial<Decision<NoInfer<Asked>, NoInfer<Fallback>>>);
  /** The veto. It may give an answer that is no option. */
  veto?(
    world: World,
    answers: Decision<NoInfer<Asked>, NoInfer<Fallback>>,
    context: VetoContext<NoInfer<Asked>>,
  ): Veto<NoInfer<Asked>, Fallback> | undefined;
  /** Whether the game claims that no policy can crash under its veto. */
  proven?: boolean;
  step(world: World, answers: Decision<NoInfer<Asked>, NoInfer<Fallback>>, random: Random, tick: Tick): StepResult;
  /** A decision is due on every n-th tick. The default is 1. */
  decideEvery?: number;
  /** While this holds, no decision is due. */
  locked?(world: World): boolean;
  /** What a tick with no decision does. The default is to keep the answers last executed. */
  hold?:
    | Partial<Decision<NoInfer<Asked>, NoInfer<Fallback>>>
    | ((world: World) => Partial<Decision<NoInfer<Asked>, NoInfer<Fallback>>>);
  /** An episode that is still running after this many ticks ends as a timeout. The default is a million. */
  maxTicks?: number;
  /** Random play and the noise in training data. The default draws each answer evenly. */
  randomAnswers?(random: Random): Partial<Decision<NoInfer<Asked>>>;
  /** For a page: the `KeyboardEvent.code`s that ask for each action key. The default is the digits from 1. */
  humanKeys?: Readonly<Record<string, readonly string[]>>;
  /**
   * What a person who presses nothing asks for. With it, keys work while they are down, and a decision is due from a
   * person on every tick. Without it, a key waits for the next due tick, and no key leaves it to `hold`.
   */
  humanIdle?: Partial<Decision<NoInfer<Asked>, NoInfer<Fallback>>>;
  wordings?: { readonly [Id in keyof NoInfer<Asked>]?: Wordings };
  /** How episodes are played to collect training data. */
  sampling?: {
    options?: Partial<NoInfer<Options>>;
    /** The share of states to keep, where neighbours are near copies. */
    keep?: number;
    /** The most calls of the oracle in a training run. Without it, the trainer times the oracle and budgets a slow one. */
    maxLabels?: number;
    /** For a simulator whose steps are slow: how much training plays to compare models, as a share of the usual. */
    playShare?: number;
    /** Changes what the oracle does, but not what it teaches, to reach states that it would avoid. */
    detour?(answers: Decision<NoInfer<Asked>>, random: Random): Partial<Decision<NoInfer<Asked>>>;
  };
  /** For a slow oracle: how many episodes it plays in the arena. */
  oracleEpisodes?: number;
  /** `score` replaces the total reward. The arena reports each other figure's mean, or a rate's parts over its wholes. */
  stats?(world: World): Figures;
  /** Plain data to draw; the default is the world. `vetoed` is the request that the veto refused at the last check. */
  view?(world: World, vetoed: string | null): unknown;
}

/** Any game, as the code that runs games sees it. */
// biome-ignore lint/suspicious/noExplicitAny: a game's own types appear in both argument and result positions
export type Game = GameDefinition<any, any, any, any>;

/** Answers by question id, for any game. */
export type Answers = Readonly<Record<string, string | number | boolean>>;
