// The models of this server: which of them takes each question, and what they make of a request.
import { getOrCreate, groupBy } from "../base/collections.js";
import { BusyError, InputError, listNames } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { argmax, range } from "../base/statistics.js";
import { PLAIN_TEXT } from "../inputs/inputs.js";
import type { Engine } from "../models/engine.js";
import type { ModelInfo } from "../models/info.js";
import type { Runtime } from "../models/runtime.js";
import type { RawAnswer } from "../schema/answer.js";
import type { ForeignAnswer } from "../schema/foreign-answer.js";
import { identityOf, type RenderedQuestion } from "../schema/question.js";
import type { DecisionRequest, QuestionSet } from "../schema/request-reader.js";
import type { Veto } from "../schema/veto.js";
import { DriftMonitor } from "./drift.js";
import type { Learning } from "./learning.js";
import type { Turn } from "./turns.js";

/** What the models make of a question, from best to worst. A request is as bad as its worst question. */
export const OUTCOMES = ["confident", "drifted", "abstained", "busy", "unreadable", "unlearned"] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** Each list runs in the order of the request's questions. */
export interface Verdict {
  outcome: Outcome;
  outcomes: Outcome[];
  answers: (RawAnswer | undefined)[];
  tokens: number;
  route: Route;
}

interface Model {
  runtime: Runtime;
  info: ModelInfo;
  /** By the index of a learned question. A model from elsewhere lists none, and goes by their wording. */
  monitors: Map<number | string, DriftMonitor>;
}

/** The questions that one model takes. */
interface Step {
  model: Model;
  indices: number[];
  questions: RenderedQuestion[];
}

/** Who gave an answer, as far as the response does not say. */
export interface Credit {
  source?: "local" | "upstream";
  model?: string;
}

interface Route {
  /** The model that the request asked for, if it is one of ours. */
  named: string | undefined;
  steps: Step[];
  monitors: (DriftMonitor | undefined)[];
  /** Of the models that answer. */
  name: string;
  credits: Credit[];
}

/** For a question that was trained with no target, such as a game's. */
const DEFAULT_TARGET = 0.95;
const MAX_MONITORS = 1024;

/** An s1 model reads this many characters in about the time that it takes to answer a question. */
const CHARACTERS_A_PASS = 16_384;

/**
 * The parts of a step between which other requests may get in. s2 answers every question from one reading. s1 makes a
 * slow pass for each, but reads the state again for each part, so a long request has fewer parts.
 */
function partsOf(step: Step, characters: number): Step[] {
  const { model, indices, questions } = step;
  if (model.info.family === "s2") return [step];
  const size = Math.ceil(characters / CHARACTERS_A_PASS);
  return range(Math.ceil(indices.length / size)).map((part) => ({
    model,
    indices: indices.slice(part * size, (part + 1) * size),
    questions: questions.slice(part * size, (part + 1) * size),
  }));
}

/** A model that learned from bare texts has no fields to read, and takes a text of JSON as any other. */
function stateFor({ info: { inputs } }: Model, { state, stateText }: DecisionRequest): unknown {
  if (stateText === undefined || inputs.some(({ name }) => name !== PLAIN_TEXT)) return state;
  const hasText = state instanceof Map && [...state.keys()].some((key) => nameKey(key) === PLAIN_TEXT);
  return hasText && inputs.length > 0 ? state : stateText;
}

/** A plain array, which is several times quicker to make than a typed one. */
function copyOf(values: ArrayLike<number>): number[] {
  const copy: number[] = [];
  for (let index = 0; index < values.length; index++) copy.push(values[index]);
  return copy;
}

export interface Comparison {
  id: string;
  agreed: boolean;
  /** A request that was forwarded for another question is a hard one, and no fair test of this one. */
  isCovered: boolean;
  monitor: DriftMonitor | undefined;
  /** Whether the question has just drifted, or recovered. */
  hasChanged: boolean;
}

/** Holds the local answers against the upstream's, and tells the monitors. */
export function compare(
  { answers, outcome, route }: Verdict,
  checked: readonly (ForeignAnswer | undefined)[],
): Comparison[] {
  const isCovered = outcome === "confident" || outcome === "drifted";
  return checked.flatMap((theirs, index) => {
    const [answer, monitor] = [answers[index], route.monitors[index]];
    if (!answer || !theirs || theirs.abstain) return [];
    const own = argmax(answer.probabilities);
    // Rounding makes ties, and in a score or a noul neither side of one is the upstream's pick.
    const agreed = theirs.probabilities[own] === theirs.probabilities[theirs.pick];
    const hasChanged = isCovered && monitor?.record(agreed, answer.probabilities[own]) === true;
    return { id: answer.question.id, agreed, isCovered, monitor, hasChanged };
  });
}

export class LocalModels {
  readonly #models: Model[];
  readonly #routes = new WeakMap<QuestionSet, Route>();
  readonly infos: ModelInfo[];
  readonly learnedIds: ReadonlySet<string>;
  /** The engines' own, each once. */
  readonly vetoes: ReadonlySet<Veto>;
  readonly loadedAt = Date.now();

  /**
   * With an upstream, what the models cannot answer is an outcome. Without one it is the caller's mistake. A model that
   * is among the `earlier` ones keeps what its audits have shown.
   */
  constructor(
    readonly engines: readonly Engine[],
    private readonly hasUpstream: boolean,
    private readonly auditRate: number,
    earlier?: LocalModels,
    private readonly learning?: Learning,
  ) {
    const kept = earlier ? earlier.#models : [];
    this.#models = engines.map(
      (engine) =>
        kept.find(({ runtime }) => runtime === engine.runtime) ?? {
          runtime: engine.runtime,
          info: engine.info(),
          monitors: new Map(),
        },
    );
    this.vetoes = new Set(engines.flatMap(({ runtime }) => runtime.options.veto ?? []));
    this.infos = this.#models.map(({ info }) => info);
    this.learnedIds = new Set(this.infos.flatMap(({ questions }) => questions.map(({ id }) => id)));
  }

  /** A model from elsewhere lists no question and takes any, so unless it is asked for by name it comes last. */
  #modelFor(question: RenderedQuestion, named: string | undefined): Model | undefined {
    const able = this.#models.filter(({ runtime }) => runtime.knows(question));
    const ranks = able.map(({ info: { name, questions } }) => {
      if (name === named) return 3;
      return questions.some(({ id }) => id === question.id) ? 2 : Math.sign(questions.length);
    });
    return able[argmax(ranks)];
  }

  /** The model that can best say why a question is refused. */
  #nearest({ id, instructions }: RenderedQuestion): Model {
    const nearest = this.#models.find(({ info }) =>
      info.questions.some((learned) => learned.id === id || learned.wordings.includes(instructions)),
    );
    if (nearest || this.#models.length === 1) return nearest ?? this.#models[0];
    throw new InputError(
      `questions.${id}: no model here learned this question. Ask one that they did, or train one on it. They know ${listNames(this.learnedIds)}.`,
    );
  }

  #monitorOf({ runtime, monitors }: Model, question: RenderedQuestion): DriftMonitor | undefined {
    const index = runtime.bind(question).match.question;
    const key = index < 0 ? identityOf(question) : index;
    if (monitors.size >= MAX_MONITORS && !monitors.has(key)) return undefined;
    const target = runtime.model.definition.questions[index]?.target_accuracy;
    // Thresholds that were set by hand, or never set, promise only what each answer's probability does.
    const isPromised = target !== undefined && runtime.options.abstainBelow === undefined;
    return getOrCreate(monitors, key, () => new DriftMonitor(target ?? DEFAULT_TARGET, isPromised, this.auditRate));
  }

  async #plan({ list }: QuestionSet, named: string | undefined, turn: Turn): Promise<Route> {
    const takers: (Model | undefined)[] = [];
    for (const question of list) {
      if (turn.isOver) await turn.next();
      const model = this.#modelFor(question, named) ?? (this.hasUpstream ? undefined : this.#nearest(question));
      try {
        // It refuses before any arithmetic is spent, and it is slow for many options, so it gets its turns here.
        model?.runtime.bind(question);
        takers.push(model);
      } catch (error) {
        this.#forgive(error);
        takers.push(undefined);
      }
    }
    const steps = [...groupBy(range(list.length), (index) => takers[index])].flatMap(([model, indices]) =>
      model ? [{ model, indices, questions: indices.map((index) => list[index]) }] : [],
    );
    const names = new Set(steps.map(({ model }) => model.info.name));
    return {
      named,
      steps,
      monitors: takers.map((model, index) =>
        model && this.hasUpstream && !this.learning ? this.#monitorOf(model, list[index]) : undefined,
      ),
      name: [...names].join("+"),
      credits: takers.map((model) => ({
        source: this.hasUpstream ? "local" : undefined,
        model: names.size > 1 ? model?.info.name : undefined,
      })),
    };
  }

  #forgive(error: unknown): void {
    if (!(this.hasUpstream && (error instanceof InputError || error instanceof BusyError))) throw error;
  }

  /** `characters` is the length of the request's text. */
  async evaluate(request: DecisionRequest, characters: number, turn: Turn): Promise<Verdict> {
    const { model: wanted, questions } = request;
    const named = this.infos.find(({ name }) => name === wanted)?.name;
    let route = this.#routes.get(questions);
    if (!route || route.named !== named) {
      route = await this.#plan(questions, named, turn);
      this.#routes.set(questions, route);
    }
    const outcomes = questions.list.map((): Outcome => "unlearned");
    const answers: Verdict["answers"] = questions.list.map(() => undefined);
    const { monitors } = route;
    const drifted = this.learning?.alerts.drifted;
    let tokens = 0;
    for (const step of route.steps) {
      for (const { model, indices, questions: asked } of partsOf(step, characters)) {
        if (turn.isOver) await turn.next();
        const before = tokens;
        try {
          await model.runtime.answerLater(stateFor(model, request), asked, turn.signal, (given, used) => {
            tokens = before + used;
            given.forEach((answer, index) => {
              answers[indices[index]] = { ...answer, probabilities: copyOf(answer.probabilities) };
              const isDrifted = monitors[indices[index]]?.isDrifted ?? drifted?.includes(answer.question.id);
              outcomes[indices[index]] = answer.abstain ? "abstained" : isDrifted ? "drifted" : "confident";
            });
          });
        } catch (error) {
          turn.checkWanted();
          this.#forgive(error);
          const outcome = error instanceof BusyError ? "busy" : "unreadable";
          for (const index of indices) [outcomes[index], answers[index]] = [outcome, undefined];
        }
      }
    }
    const outcome = OUTCOMES.findLast((candidate) => outcomes.includes(candidate)) as Outcome;
    return { outcome, outcomes, answers, tokens, route };
  }
}
