import { command } from "./command.js";
import { answers, MODEL } from "./shared.js";

export function addExportCommand(): void {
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
