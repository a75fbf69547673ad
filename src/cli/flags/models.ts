import { command } from "./command.js";
import { answers, JSON_FLAG, MODEL, SHORTLIST, VETO } from "./shared.js";

export function addModelCommands(): void {
  const ask = command(
    "ask",
    "answer a model's questions about a state, or a file of requests",
    's2-nano "vy 0 dx 36 up 9 dn 7 nxt 10 alt 32"',
    "s2-nano --requests requests.jsonl",
  )
    .argument("<model>", MODEL)
    .argument("[state]", "a text, or a JSON object of fields")
    .option("--requests <file>", "a JSONL file of /v1/systemone requests; - is standard input")
    .option(...SHORTLIST)
    .option("--explain", "name the words and fields that drove each answer")
    .option(...JSON_FLAG);
  answers(ask)
    .option(...VETO)
    .option("--guess", "answer a question that the model never learned, marked as abstaining")
    .action(async (model, state, flags) => (await import("../commands/ask.js")).askCommand(model, state, flags));

  command("info", "show what a model file holds", "s2-nano")
    .argument("<model>", MODEL)
    .option(...JSON_FLAG)
    .action(async (model, flags) => (await import("../commands/info.js")).infoCommand(model, flags));

  command("convert", "write a model or a Laya folder as GGUF, at any precision", "s2-nano --type q8_0 --out small.gguf")
    .argument("<model>", MODEL)
    .requiredOption("--out <file>", "the model file to write")
    .option("--precision, --type <type>", "f32, f16, bf16 or q8_0", "f16")
    .action(async (model, flags) => (await import("../commands/convert.js")).convertCommand(model, flags));

  const exporter = command(
    "export",
    "write a model's types for TypeScript, or the model as C or ONNX",
    "router.gguf --to types --out router.ts",
    "pole.gguf --to c --out pole.h",
    "pole.gguf --to onnx --out pole.onnx",
  )
    .argument("<model>", MODEL)
    .requiredOption("--to <target>", "types, c or onnx")
    .requiredOption("--out <file>", "the file to write; - is standard output")
    .option("--name <prefix>", "what the names in a C header start with (default: the file's name)");
  // Only s1 can cut a state, and it has no C or ONNX.
  answers(exporter)
    .options.find(({ long }) => long === "--truncate")
    ?.hideHelp();
  exporter.action(async (model, flags) => (await import("../commands/export.js")).exportCommand(model, flags));
}
