import { command } from "./command.js";
import { MODEL } from "./shared.js";

export function addExportCommand(): void {
  command("export", "write a model's questions and state as TypeScript", "router.gguf --to types --out router.ts")
    .argument("<model>", MODEL)
    .requiredOption("--to <target>", "types")
    .requiredOption("--out <file>", "the file to write; - is standard output")
    .action(async (model, flags) => (await import("../commands/export.js")).exportCommand(model, flags));
}
