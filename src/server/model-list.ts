import { canonicalForm, uniqueIds } from "../models/catalog.js";
import type { Engine } from "../models/engine.js";
import type { ModelInfo } from "../models/info.js";
import { stringifyJson } from "../schema/json.js";
import type { Members } from "../schema/request-reader.js";
import { dig, listAt } from "./wire/format.js";

/** As a request would ask them. */
function questionsOf({ runtime }: Engine): Map<string, object> {
  const { questions } = runtime.model.definition;
  const ids = uniqueIds(questions);
  const asked = questions.map(canonicalForm).map(({ type, instructions, keys, descriptions }, index) => {
    const criteria = type === "score" ? descriptions : new Map(keys.map((key, option) => [key, descriptions[option]]));
    return [ids[index], { type, instructions, criteria }] as const;
  });
  return new Map(asked);
}

function describe({ questions }: ModelInfo): string {
  return questions.length === 0 ? "Answers any question." : `Answers ${questions.map(({ id }) => id).join(", ")}.`;
}

/** llama.cpp's two lists in one object: `models`, which the official client reads, and OpenAI's `data`. */
export function modelList(engines: readonly Engine[], loadedAt: number): string {
  const loaded = new Date(loadedAt).toISOString();
  const [infos, questions] = [engines.map((engine) => engine.info()), engines.map(questionsOf)];
  return stringifyJson({
    models: infos.map((info, index) => ({
      name: info.name,
      model: info.name,
      description: describe(info),
      release_date: loaded.slice(0, "yyyy-mm-dd".length),
      modified_at: loaded,
      type: "model",
      details: { format: "gguf", family: info.family, quantization_level: info.precision },
      questions: questions[index],
    })),
    object: "list",
    data: infos.map(({ name, hidden_size, n_params, file_bytes, precision }, index) => ({
      id: name,
      aliases: [],
      tags: [],
      object: "model",
      architecture: { input_modalities: ["text"], output_modalities: ["decisions"] },
      created: Math.floor(loadedAt / 1000),
      owned_by: "skycmd",
      meta: { n_embd: hidden_size, n_params, size: file_bytes, ftype: precision },
      questions: questions[index],
    })),
  });
}

/** The upstream's list, with whichever of the two forms it lacks. */
export function borrowedList(list: Members): string {
  const [models, data] = [listAt(list, "models"), listAt(list, "data")];
  if (!list.has("models"))
    list.set(
      "models",
      data.map((model) => ({ name: dig(model, "id"), description: "", release_date: "" })),
    );
  if (!list.has("data"))
    list.set(
      "data",
      models.map((model) => ({ id: dig(model, "name"), object: "model" })),
    );
  return stringifyJson(list);
}
