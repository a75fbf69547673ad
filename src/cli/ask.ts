import { at, InputError } from "../base/errors.js";
import { splitLines } from "../data/lines.js";
import { Engine, runtimeOf } from "../models/engine.js";
import type { EngineOptions } from "../models/runtime.js";
import { withFile } from "../node/file-errors.js";
import { readText } from "../node/read.js";
import { type Answer, pairAsMap } from "../schema/answer.js";
import { parseJson } from "../schema/json.js";
import { checkJsonFlag, emit, formatTable, type JsonFlag, note, percent, print } from "./output.js";

interface AskFlags extends EngineOptions, JsonFlag {
  requests?: string;
}

const MOST_OPTIONS_SHOWN = 5;

/** A bad request gets an error in its place, so that line n of the output still answers request n. */
async function* answerRequests(engine: Engine, path: string): AsyncGenerator<string> {
  for await (const lines of splitLines(readText(path))) {
    const responses = lines.map(({ text, number }) => {
      try {
        return engine.systemOne(text);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        note(`skycmd: ${path === "-" ? "standard input" : path}: line ${number}: ${error.message}`);
        process.exitCode = 2;
        return JSON.stringify({ error: { code: 400, message: error.message, type: "invalid_request_error" } });
      }
    });
    yield responses.map((response) => `${response}\n`).join("");
  }
}

function answerRow(id: string, answer: Answer): string[] {
  const mark = answer.abstain ? " (abstains)" : "";
  if (answer.type === "noul") return [id, `${answer.noul > 0.5}${mark}`, `true ${percent(answer.noul)}`];
  const probabilities = [...(answer.probabilities as unknown as Map<string, number>)];
  if (answer.type === "score") {
    const legend = answer.legend as unknown as Map<string, string>;
    const levels = probabilities.map(([level, p]) => `${legend.get(level)} ${percent(p)}`);
    return [id, `level ${answer.score.toFixed(2)}${mark}`, levels.join(", ")];
  }
  const likeliest = probabilities.sort((first, second) => second[1] - first[1]).slice(0, MOST_OPTIONS_SHOWN);
  return [id, answer.choice + mark, likeliest.map(([key, p]) => `${key} ${percent(p)}`).join(", ")];
}

export async function askCommand(model: string, state: string | undefined, flags: AskFlags): Promise<void> {
  const { requests, json, guess, exitThreshold } = flags;
  if ((state === undefined) === (requests === undefined)) {
    throw new InputError("give either a state, in quotes, or --requests FILE.");
  }
  await checkJsonFlag(flags, [model, requests ?? model]);
  const engine = await Engine.load(model, { guess, exitThreshold });
  if (requests !== undefined) {
    return withFile(requests, async () => {
      const responses = answerRequests(engine, requests);
      if (json !== undefined && json !== "-") await (await import("../node/write.js")).writeAtomically(json, responses);
      else for await (const piece of responses) await print(piece);
    });
  }
  const runtime = runtimeOf(engine);
  const isJson =
    /^\s*\{/.test(state as string) &&
    (runtime.model.definition.inputs.texts.length === 0 || /^\s*\{\s*["}]/.test(state as string));
  const parsed = isJson ? at("the state", () => parseJson(state as string)) : state;
  const response = runtime.respond(parsed, undefined, pairAsMap) as { answers: Map<string, Answer> };
  await emit(response, flags, () => {
    // A model of several games knows questions that have nothing to do with this state.
    const relevant = new Set(runtime.learned().flatMap(({ question, bound }) => (bound.applies ? [question.id] : [])));
    const shown = [...response.answers].filter(([id]) => relevant.size === 0 || relevant.has(id));
    return formatTable(shown.map(([id, answer]) => answerRow(id, answer)));
  });
}
