import type { ModelInfo } from "../models/info.js";

function describe({ questions }: ModelInfo): string {
  return questions.length === 0 ? "Answers any question." : `Answers ${questions.map(({ id }) => id).join(", ")}.`;
}

/** llama.cpp's two lists in one object: `models`, which the official client reads, and OpenAI's `data`. */
export function modelList(infos: readonly ModelInfo[], loadedAt: number): object {
  const loaded = new Date(loadedAt).toISOString();
  return {
    models: infos.map((info) => ({
      name: info.name,
      model: info.name,
      description: describe(info),
      release_date: loaded.slice(0, "yyyy-mm-dd".length),
      modified_at: loaded,
      type: "model",
      details: { format: "gguf", family: info.family, quantization_level: info.precision },
    })),
    object: "list",
    data: infos.map(({ name, hidden_size, n_params, file_bytes, precision }) => ({
      id: name,
      aliases: [],
      tags: [],
      object: "model",
      architecture: { input_modalities: ["text"], output_modalities: ["decisions"] },
      created: Math.floor(loadedAt / 1000),
      owned_by: "skycmd",
      meta: { n_embd: hidden_size, n_params, size: file_bytes, ftype: precision },
    })),
  };
}
