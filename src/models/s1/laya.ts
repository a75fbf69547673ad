// A Laya folder as a GGUF file. Tensors are only renamed.
import { at, InputError, messageOf, show } from "../../base/errors.js";
import { CODECS } from "../../gguf/precision.js";
import { damaged, type StoredTensor } from "../../gguf/read.js";
import { readSafetensors } from "../../gguf/safetensors.js";
import { writeGguf } from "../../gguf/write.js";
import type { ShapeCheck } from "../source.js";
import { checkTensor } from "../tensors.js";
import { checkFits } from "./file.js";
import { CONFIG_FILES, type LayaConfig, readLayaConfig } from "./laya-config.js";
import { writeMetadata } from "./metadata.js";
import { sizesOf, tensorAxes } from "./shape.js";

const WEIGHTS_FILE = "model.safetensors";

const TOP_NAMES: Record<string, string> = {
  token_embd: "encoder.embeddings.tok_embeddings.",
  token_embd_norm: "encoder.embeddings.norm.",
  output_norm: "encoder.final_norm.",
  token_types: "type_emb.",
  "cls.norm": "scorer.0.",
  cls: "scorer.1.",
  "cls.output": "scorer.3.",
};

/** Each part of a block: its name in the encoder, and in the head. */
const BLOCK_NAMES: Record<string, [string, string]> = {
  attn_norm: ["attn_norm.", "norm1."],
  attn_qkv: ["attn.Wqkv.", "self_attn.in_proj_"],
  attn_output: ["attn.Wo.", "self_attn.out_proj."],
  ffn_norm: ["mlp_norm.", "norm2."],
  ffn_up: ["mlp.Wi.", "linear1."],
  ffn_down: ["mlp.Wo.", "linear2."],
};

function layaName(name: string, encoderLayers: number): string {
  const parts = name.split(".");
  const kind = parts.pop();
  if (parts[0] !== "blk") return TOP_NAMES[parts.join(".")] + kind;
  const [block, [inEncoder, inHead]] = [Number(parts[1]), BLOCK_NAMES[parts[2]]];
  return block < encoderLayers
    ? `encoder.layers.${block}.${inEncoder}${kind}`
    : `head.layers.${block - encoderLayers}.${inHead}${kind}`;
}

/** `read` gives a file of the folder by its path there. The weights are only asked for once the sizes are known to fit. */
export async function layaToGguf(
  name: string,
  read: (path: string) => Promise<Uint8Array>,
  checkShape?: ShapeCheck,
): Promise<Uint8Array> {
  const config: Partial<LayaConfig> = {};
  for (const [part, path] of Object.entries(CONFIG_FILES)) {
    const text = new TextDecoder().decode(await read(path));
    try {
      config[part as keyof LayaConfig] = JSON.parse(text);
    } catch (error) {
      throw new InputError(`${path}: this is not JSON (${show(messageOf(error))}). Copy or download it again.`);
    }
  }
  const definition = readLayaConfig(name, config as LayaConfig);
  const { shape } = definition;
  checkFits(shape);
  await checkShape?.(shape);

  const bytes = await read(WEIGHTS_FILE);
  return at(WEIGHTS_FILE, () => {
    const stored = readSafetensors(bytes, (tensor) => /^(encoder|head|type_emb|scorer)\./.test(tensor));
    const tensors = [...tensorAxes(shape)].map(([tensor, axes]) => {
      const source = layaName(tensor, shape.encoderUnits.length);
      checkTensor(source, stored.get(source)?.shape, sizesOf(axes));
      const { precision, data } = stored.get(source) as StoredTensor;
      stored.delete(source);
      return { name: tensor, shape: sizesOf(axes), precision, values: data };
    });
    for (const extra of stored.keys())
      throw damaged(`tensor ${show(extra)} has no place in a model of the configured sizes`);
    return writeGguf(writeMetadata(definition, CODECS[tensors[0].precision].fileType), tensors);
  });
}
