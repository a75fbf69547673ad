import { at, InputError } from "../../base/errors.js";
import { percent } from "../../base/format.js";
import { argmax, range } from "../../base/statistics.js";
import { Engine } from "../../models/engine.js";
import { PromptTooLongError } from "../../models/too-long.js";
import { expectedLevel, type RawAnswer, reasonText } from "../../schema/answer.js";
import { responseText } from "../../schema/answer-text.js";
import { parseJson, RawJson } from "../../schema/json.js";
import { NOUL_KEYS } from "../../schema/question.js";
import { checkState, readRequest } from "../../schema/request.js";
import { type EngineFlags, engineOptions } from "../flags/engine-options.js";
import { emit, formatTable, type JsonFlag, note, print } from "../print/output.js";

interface AskFlags extends EngineFlags, JsonFlag {
  requests?: string;
  explain?: boolean;
  shortlist?: boolean;
}

const MAX_OPTIONS_SHOWN = 5;

/** A line with no questions asks every learned one. */
function respond({ runtime }: Engine, text: string, flags: AskFlags): string {
  const request = parseJson(text);
  const isBare = request instanceof Map && !request.has("questions");
  if (isBare) checkState(request.get("state"));
  const { state, questions } = isBare ? { state: request.get("state"), questions: undefined } : readRequest(request);
  return responseText(runtime.model.definition.name, runtime.answer(state, questions, flags), runtime.model.tokens);
}

/** A bad request gets an error in its place, so that line n of the output still answers request n. */
async function* answerRequests(engine: Engine, path: string, flags: AskFlags): AsyncGenerator<string> {
  const { splitLines } = await import("../../data/lines.js");
  const { nameOfPath, readText } = await import("../../node/read.js");
  for await (const lines of splitLines(readText(path), nameOfPath(path))) {
    const responses = lines.map(({ text, number }) => {
      try {
        return respond(engine, text, flags);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        note(`skycmd: ${nameOfPath(path)}: line ${number}: ${error.message}`);
        process.exitCode = 2;
        const type = error instanceof PromptTooLongError ? "exceed_context_size_error" : "invalid_request_error";
        return JSON.stringify({ error: { code: 400, message: error.message, type } });
      }
    });
    yield responses.map((response) => `${response}\n`).join("");
  }
}

/** `values` are a table's own words for the options. */
function answerRow(answer: RawAnswer, values: readonly string[] = NOUL_KEYS): string[] {
  const { question, probabilities: p, abstain, truncatedTokens, veto } = answer;
  const { id, type, keys, descriptions } = question;
  const mark = (abstain ? " (abstains)" : "") + (truncatedTokens ? ` (${truncatedTokens} tokens cut)` : "");
  const names = type === "noul" ? values : type === "score" ? descriptions : keys;
  const shares = (options: number[]): string =>
    options.map((option) => `${names[option]} ${percent(p[option])}`).join(", ");
  const all = range(keys.length);
  const detail = {
    noul: () => shares([1]),
    score: () => `${shares(all)}; expected level ${expectedLevel(p).toFixed(2)}`,
    choice: () => shares(all.sort((first, second) => p[second] - p[first]).slice(0, MAX_OPTIONS_SHOWN)),
  };
  const cause = abstain && abstain.code !== "low_confidence" ? `; ${reasonText(abstain)}` : "";
  const reason = veto ? `; the veto overruled ${veto.proposed}: ${veto.reason}` : cause;
  return [id, names[argmax(p)] + mark, detail[type]() + reason];
}

function explanationRow({ explanation = [] }: RawAnswer, severalInputs: boolean): string[][] {
  const telling = explanation.filter(({ effect }, index) => index === 0 || Math.abs(effect) >= 0.05);
  const attributions = telling.map(({ input, word, effect, agreed, differed }) => {
    const name = word === undefined ? input : `${severalInputs ? `${input} ` : ""}"${word}"`;
    const details = Object.entries({ agreed, differed }).flatMap(([verb, own]) =>
      own?.length ? `${verb}: ${own.join(" ")}` : [],
    );
    return `${name} ${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(1)}${details.length > 0 ? ` (${details.join("; ")})` : ""}`;
  });
  if (telling.some(({ agreed }) => agreed))
    return attributions.map((text, index) => ["", index ? "" : "because", text]);
  return attributions.length > 0 ? [["", "because", attributions.join(", ")]] : [];
}

async function askRequests(engine: Engine, path: string, flags: AskFlags): Promise<void> {
  const [responses, { json }] = [answerRequests(engine, path, flags), flags];
  if (json !== undefined && json !== "-") await (await import("../../node/write.js")).writeAtomically(json, responses);
  else for await (const piece of responses) await print(piece);
}

function askState(engine: Engine, state: string, flags: AskFlags): Promise<void> {
  const { runtime } = engine;
  const { name, inputs, questions } = runtime.model.definition;
  // A text may well start with a brace, so for a model of texts it has to look more like JSON than that.
  const isJson = (inputs.texts.length === 0 ? /^\s*\{/ : /^\s*\{\s*["}]/).test(state);
  const parsed = isJson ? at("the state", () => parseJson(state)) : state;
  const answers = runtime.answer(parsed, undefined, flags);
  return emit(new RawJson(responseText(name, answers, runtime.model.tokens)), flags, () => {
    // A model of several games knows questions that have nothing to do with this state.
    const relevant = new Set(runtime.learned().flatMap(({ question, bound }) => (bound.applies ? [question.id] : [])));
    const rows = answers
      .filter(({ question }) => relevant.size === 0 || relevant.has(question.id))
      .flatMap((answer) => [
        answerRow(answer, questions.find(({ id }) => id === answer.question.id)?.labels?.values),
        ...(answer.shortlist
          ? [["", "shortlist", answer.shortlist.map((own) => answer.question.keys[own]).join(", ")]]
          : []),
        ...explanationRow(answer, inputs.texts.length > 1 || inputs.comparisons !== undefined),
      ]);
    return formatTable(rows);
  });
}

export async function askCommand(model: string, state: string | undefined, flags: AskFlags): Promise<void> {
  const { requests } = flags;
  if ((state === undefined) === (requests === undefined))
    throw new InputError("give either a state, in quotes, or --requests FILE.");
  if (requests !== undefined && flags.explain)
    throw new InputError("--explain is for one state. Give it in place of --requests.");
  const engine = await Engine.load(model, await engineOptions(flags));
  await (requests === undefined ? askState(engine, state as string, flags) : askRequests(engine, requests, flags));
}
