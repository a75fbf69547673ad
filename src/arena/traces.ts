// Episodes written down, and played again.

import { InputError, listNames, show } from "../base/errors.js";
import { inBatches } from "../data/table.js";
import { findGame } from "../games/builtin.js";
import { Episode } from "../games/episode.js";
import type { Trace, TracedDecision } from "../games/fault.js";
import { type Answers, type Game, OUTCOMES, type Outcome } from "../games/game.js";
import { resolveOptions } from "../games/options.js";
import { proposalIn, tracedProposal } from "../games/proposal.js";
import type { AbstainReason } from "../schema/answer.js";
import { Field } from "../schema/field.js";
import { isObject, memberOf } from "../schema/json.js";
import { isLevel, optionIndex } from "../schema/plain-answer.js";
import type { State } from "../schema/state.js";
import { type EvaluateOptions, rolloutSettings } from "./evaluate.js";
import { idleUntil, turns } from "./play.js";
import { type Contender, playerFor } from "./players.js";
import { keepState } from "./visits.js";

/** A state that could not be read is a part of the episode, and no mistake that ends it. */
const stateIn = (episode: Episode, abstain: AbstainReason | undefined): State =>
  abstain ? structuredClone(episode.observe()) : keepState(episode);

/** The episodes that `evaluate` plays with the same arguments, each with its decisions. */
export function* traceEpisodes(game: Game, contender: Contender, given: EvaluateOptions): Generator<Trace, void> {
  const { seed, firstEpisode, episodes, options, veto, decideEvery } = rolloutSettings(game, given);
  const player = playerFor(contender, game);
  for (let index = 0; index < episodes; index++) {
    const episode = new Episode(game, { seed, episode: firstEpisode + index }, options, veto);
    const decisions: TracedDecision[] = [];
    for (const _ of turns(episode, { decideEvery })) {
      const answers = player.decide(episode);
      const { proposal, rules, ticks: step } = episode;
      const state = stateIn(episode, proposal?.abstain);
      const decision: TracedDecision = { step, state, ...(proposal && tracedProposal(rules, proposal)), answers };
      episode.advance(answers);
      const { executed, vetoReason } = episode;
      decisions.push(vetoReason === null ? decision : { ...decision, executed, veto_reason: vetoReason });
    }
    yield episode.trace(decisions);
  }
}

/** A trace as lines of JSON: one for the episode, with the number of its decisions, and then one for each. */
export function* traceLines({ decisions, ...head }: Trace): Generator<string> {
  yield `${JSON.stringify({ ...head, decisions: decisions.length })}\n`;
  for (const batch of inBatches(decisions)) yield batch.map((decision) => `${JSON.stringify(decision)}\n`).join("");
}

export type TraceHead = Omit<Trace, "decisions"> & { decisions: number };

export function checkTraceHead(line: unknown): TraceHead {
  const head = (line ?? {}) as TraceHead;
  if (head.trace === undefined) throw new InputError("no episode begins here. Give a file from arena --trace.");
  if (head.trace !== 1) throw new InputError(`this trace has format ${show(head.trace)}. Update skycmd to read it.`);
  const field = new Field(head);
  for (const key of ["seed", "episode", "steps", "decisions"]) field.member(key).whole(0);
  field.member("game").text();
  field.member("options").object();
  field.member("veto").boolean();
  if (head.outcome !== null) field.member("outcome").among(OUTCOMES);
  return head;
}

export function checkTracedDecision(line: unknown, before: TracedDecision | undefined): TracedDecision {
  const decision = (line ?? {}) as TracedDecision;
  if (!isObject(decision.answers)) throw new InputError(`a decision with "step" and "answers" should stand here.`);
  new Field(decision.step, "step").whole(before ? before.step + 1 : 0);
  return decision;
}

export interface ReplayedDecision extends TracedDecision {
  state: State;
  /** What the oracle would have done, if there is one. */
  oracle?: Answers;
  executed: Answers;
  /** The latest event up to the next decision. */
  event: string;
}

export interface ReplayEnd {
  outcome: Outcome | null;
  score: number;
  steps: number;
  /** How the game first departed from the trace, or null if it never did. */
  departure: string | null;
}

function checkAnswers({ rules }: Episode, { step, answers, abstain_reason }: TracedDecision): void {
  for (const question of rules.acts.map((index) => rules.questions[index])) {
    const answer = memberOf(answers, question.id);
    const isOwn = abstain_reason !== undefined && typeof answer === "string";
    if (isOwn || isLevel(question, answer) || optionIndex(question, answer) >= 0) continue;
    throw new InputError(
      `the trace's answer to ${question.id} at step ${step} is ${show(answer)}, but the game takes: ${listNames(question.keys)}.`,
    );
  }
}

/** Gives a trace's answers to the game again, and yields the decisions from the `first`-th on. */
export function* replay(game: Game | string, trace: Trace, first = 0): Generator<ReplayedDecision, ReplayEnd> {
  const found = findGame(game);
  const { seed, decisions, steps, outcome } = trace;
  const [options] = resolveOptions([found], trace.options);
  const episode = new Episode(found, { seed, episode: trace.episode }, options, trace.veto);
  let departure: string | null = null;
  const askOracle = (): Answers | undefined => found.oracle && episode.likeliest(episode.label());
  idleUntil(episode, decisions[0]?.step ?? steps);
  for (const [index, decision] of decisions.entries()) {
    if (episode.outcome !== null) break;
    checkAnswers(episode, decision);
    const { step, probabilities, answers, abstain_reason } = decision;
    const state = stateIn(episode, abstain_reason);
    const [then, now] = [decision.state ?? state, state].map((seen) => JSON.stringify(seen));
    if (then !== now) departure ??= `at step ${step} the state was ${then}, and is now ${now}`;
    const oracle = index >= first ? askOracle() : undefined;
    episode.proposal = proposalIn(episode.rules, decision);
    episode.advance(answers, true);
    const { executed, vetoReason } = episode;
    const event = idleUntil(episode, decisions[index + 1]?.step ?? steps, episode.event);
    const asked = { step, state, probabilities, answers, abstain_reason };
    if (index >= first) yield { ...asked, oracle, executed, veto_reason: vetoReason ?? undefined, event };
  }
  if (outcome === null && episode.outcome === null && episode.ticks === steps) {
    // The trace of a mistake stops just short of it, and any of these may be where it lies.
    keepState(episode);
    askOracle();
    episode.stats();
    episode.advance();
  } else if (outcome !== null && (episode.outcome !== outcome || episode.ticks !== steps)) {
    const now = episode.outcome ? `ends as ${episode.outcome} after ${episode.ticks}` : "goes on";
    departure ??= `the episode ended as ${outcome} after ${steps} steps, and now ${now}`;
  }
  return { outcome: episode.outcome, score: episode.score, steps: episode.ticks, departure };
}
