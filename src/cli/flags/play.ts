import { Option } from "commander";
import { command } from "./command.js";
import { listens } from "./shared.js";

export function addPlayCommand(): void {
  const play = command(
    "play",
    "serve the playground: watch a model, take the controls, train in the tab",
    "--port 8000",
    "--out site",
  );
  listens(play, 4747)
    .addOption(
      new Option("--out <folder>", "write it as a static site, and do not serve it").conflicts(["port", "host"]),
    )
    .action(async (flags) => (await import("../commands/play.js")).playCommand(flags));
}
