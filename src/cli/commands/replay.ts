import { type ReplayEnd, type ReplayedDecision, replay, type TraceHead } from "../../arena/traces.js";
import { InputError, listNames, show, wholeNumber } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { games, loadGame } from "../../games/builtin.js";
import type { Trace } from "../../games/fault.js";
import { type Answers, type Game, isSuccess } from "../../games/game.js";
import { rulesOf } from "../../games/rules.js";
import { nameOfPath } from "../../node/read.js";
import { printable } from "../../node/streams.js";
import { reasonText } from "../../schema/answer.js";
import { optionIndex } from "../../schema/plain-answer.js";
import { gameRefs } from "../flags/game-options.js";
import { emit, formatTable, type JsonFlag, note, print, warn } from "../print/output.js";
import { readTraces } from "../trace-files.js";

interface ReplayFlags extends JsonFlag {
  game?: string;
  episode?: number;
  last?: number;
}

/** The first episode that fits the flags and failed, or else the first that fits. */
async function pickTrace(path: string, among: Game[] | undefined, episode: number | undefined): Promise<Trace> {
  const held: string[] = [];
  let first: Trace | undefined;
  const wanted = (head: TraceHead): boolean => {
    held.push(`${head.game}:${head.episode}`);
    const fits = (among?.some(({ name }) => name === head.game) ?? true) && (episode ?? head.episode) === head.episode;
    return fits && (!first || !isSuccess(head.outcome));
  };
  for await (const trace of readTraces(path, wanted)) {
    if (!isSuccess(trace.outcome)) return trace;
    first = trace;
  }
  if (first) return first;
  const holds = held.length > 0 ? `It holds: ${listNames(held)}.` : "It is empty.";
  throw new InputError(`${nameOfPath(path)} has no such episode. ${holds}`);
}

function decisionTable(game: Game, decisions: readonly ReplayedDecision[]): string {
  const { questions, acts } = rulesOf(game);
  const name = (answers: Answers | undefined): string =>
    answers ? acts.map((index) => answers[questions[index].id]).join(" ") : "";
  const action = questions[acts[0]];
  const rows = decisions.map((decision) => {
    const { step, state, probabilities, answers, abstain_reason, oracle, executed, veto_reason, event } = decision;
    const p = probabilities?.[action.id]?.[optionIndex(action, answers[action.id])];
    return [
      String(step),
      name(answers),
      abstain_reason ? reasonText(abstain_reason) : typeof p === "number" ? percent(p) : "",
      name(oracle) === name(answers) ? "same" : name(oracle),
      veto_reason === undefined ? "" : `${name(executed)}: ${veto_reason}`,
      event === "none" ? "" : String(event),
      typeof state === "string" ? state : JSON.stringify(state),
    ];
  });
  return formatTable([["step", "asked", "p", "oracle", "veto", "event", "state"], ...rows]);
}

export async function replayCommand(path: string, flags: ReplayFlags): Promise<void> {
  const last = wholeNumber("--last", flags.last ?? Number.MAX_SAFE_INTEGER, 0);
  const given = flags.game === undefined ? undefined : await Promise.all((await gameRefs(flags.game)).map(loadGame));
  const trace = await pickTrace(path, given, flags.episode);
  // A trace is data, so it never says what code to run.
  const game = (given ?? (Object.values(games) as Game[])).find(({ name }) => name === trace.game);
  if (!game) throw new InputError(`this is a trace of the game ${show(trace.game)}. Pass its module to --game.`);
  const [then, now] = [trace.game_version, game.version ?? 1];
  if (then !== now) warn([`this trace is of version ${show(then)} of the game, which is now at ${now}.`]);

  const title = printable(
    `${game.name}, seed ${trace.seed}, episode ${trace.episode}, veto ${trace.veto ? "on" : "off"}`,
  );
  const decisions: ReplayedDecision[] = [];
  const playing = replay(game, trace, trace.decisions.length - last);
  let end: ReplayEnd | undefined;
  try {
    while (!end) {
      const next = playing.next();
      if (next.done) end = next.value;
      else decisions.push(next.value);
    }
  } catch (error) {
    if (flags.json !== "-" && decisions.length > 0) await print(`${title}\n\n${decisionTable(game, decisions)}`);
    throw error;
  }
  const { outcome, score, steps, departure } = end;
  const ending = `${outcome ? `Ended as ${outcome}` : "Still running"} after ${count(steps)} steps, with a score of ${Number(score.toPrecision(6))}.`;
  const result = { game: game.name, seed: trace.seed, episode: trace.episode, ...end, decisions };
  await emit(result, flags, () => `${title}\n\n${decisionTable(game, decisions)}\n${ending}\n`);
  if (departure === null) return;
  note(`The game no longer plays as it did: ${departure}.`);
  process.exitCode = 1;
}
