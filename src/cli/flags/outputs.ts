// What each command writes. Every other file, model or game that it is given is an input.
import { fstatSync } from "node:fs";
import type { Command } from "commander";
import type { Declaration, Outputs } from "../guard.js";

/** These mean the same in every command that has them. */
const SHARED: Outputs = { json: "result", report: "report" };

const COMMANDS: Record<string, Declaration> = {
  train: { writes: { out: "model" }, updates: "from", checkpoints: true },
  convert: { writes: { out: "model" }, updates: "model" },
  export: { writes: { out: "exported" } },
  predict: { writes: { out: "predictions" } },
  label: { writes: { out: "labels" } },
  pick: { writes: { out: "picks" } },
  arena: { writes: { out: "folder", trace: "trace" } },
  gen: { writes: { out: "folder" } },
  play: { writes: { out: "folder" } },
  plan: { writes: { out: "plan", map: "map" } },
  serve: { writes: { log: "log" } },
};

export function declarationOf(command: Command): Declaration {
  const own = COMMANDS[command.name()];
  const flags = command.options.map((option) => option.attributeName());
  const writes = Object.entries({ ...own?.writes, ...SHARED }).filter(([flag]) => flags.includes(flag));
  return { ...own, writes: Object.fromEntries(writes) };
}

/** Gives a command `--force`, and checks its outputs before it runs. */
export function guardOutputs(command: Command): void {
  const declaration = declarationOf(command);
  const flags = Object.keys(declaration.writes);
  if (flags.length === 0) return;
  command.optionsGroup("Options:").option("--force", "let an output replace a file of another kind; never an input");
  command.hook("preAction", async () => {
    // A command that writes no file starts sooner without the guard.
    if (flags.every((flag) => command.getOptionValue(flag) === undefined) && !fstatSync(1).isFile()) return;
    await (await import("../guard.js")).guardCommand(command, declaration);
  });
}
