import { DEFAULT_MODEL } from "../../node/models.js";
import { command } from "./command.js";
import { number } from "./parsers.js";
import { answers, listens, UPSTREAM_API, VETO } from "./shared.js";

export function addServerCommand(): void {
  const serve = command(
    "serve",
    "answer /v1/systemone and /v1/decisions over HTTP, alone or in front of a hosted model",
    "router.gguf",
    "--upstream https://api.example.com --learn copy",
    "--upstream https://api.example.com --log traffic.jsonl",
    "copy.gguf --upstream https://api.example.com/v1 --upstream-api chat --upstream-model NAME",
  ).argument(
    "[models...]",
    `files, folders, URLs or shipped names (default: ${DEFAULT_MODEL}, or none with --upstream or --learn)`,
  );
  listens(serve, 9931)
    .option("--api-key <key>", "the key that callers must send (or set SKYCMD_API_KEY)")
    .option("--cors [origins]", "let web pages call: from these origins, with commas between, or from any")
    .option("--workers <n>", "the number of serving processes", number, 1)
    .option("--max-body-bytes <n>", "the largest body, packed or unpacked (default: 1048576)", number);
  answers(serve)
    .option(...VETO)
    .optionsGroup("Forwarding (the upstream's key comes from SKYCMD_UPSTREAM_KEY):")
    .option("--upstream <url>", "the base URL of the model that gets what is not answered here")
    .option(...UPSTREAM_API)
    .option("--log <file>", "append the upstream's answers, for skycmd train; - is standard output")
    .option("--shadow", "forward every request, and only measure the models")
    .option(
      "--audit-rate <share>",
      "the share of confident requests that also go upstream (default: 0.02; 0.05 with --learn)",
      number,
    )
    .option("--fallback", "when the upstream fails, give the local answers as abstaining, in place of an error")
    .option(
      "--max-forwards <n>",
      "the most requests that may wait for the upstream; more get a 503 (default: 256)",
      number,
    )
    .option("--upstream-timeout <seconds>", "how long to wait for the upstream (default: 8)", number)
    .option("--upstream-model <name>", "the model to ask the upstream for, in place of the caller's")
    .optionsGroup("Learning:")
    .option("--learn <folder>", "log, train, test and promote models there, and take POST /v1/feedback")
    .option("--encoder <name>", "train with a pretrained encoder: english, multilingual, a repository or a folder")
    .option("--keep-days <n>", "how long its log is kept (default: 30)", number)
    .option("--keep-mb <n>", "the largest size of its log (default: 256)", number)
    .action(async (models, flags) => (await import("../commands/serve.js")).serveCommand(models, flags));

  command("rollback", "go back to a learner's previous model, also while it serves", "copy")
    .argument("<folder>", "the folder of serve --learn")
    .action(async (folder) => (await import("../commands/rollback.js")).rollbackCommand(folder));
}
