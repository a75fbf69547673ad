import { Option } from "commander";
import { number } from "../arguments.js";
import { command } from "./shared.js";

export function addPlayCommand(): void {
  command(
    "play",
    "serve the playground: watch a model, take the controls, train in the tab",
    "--port 8000",
    "--out site",
  )
    .option("--port <port>", "the port; 0 takes any free one", number, 4747)
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .addOption(
      new Option("--out <folder>", "write it as a static site, and do not serve it").conflicts(["port", "host"]),
    )
    .action(async (flags) => (await import("../play.js")).playCommand(flags));
}
