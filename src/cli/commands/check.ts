import type { CheckReport, Finding } from "../../arena/check/findings.js";
import { checkGame } from "../../arena/check/index.js";
import { loadGame } from "../../games/builtin.js";
import { samplingOptions } from "../../games/options.js";
import { printable } from "../../node/streams.js";
import { type GameFlags, gameOptions, gameRefs } from "../flags/game-options.js";
import { emit, type JsonFlag } from "../print/output.js";
import { keepTrace } from "../trace-files.js";

interface CheckFlags extends GameFlags, JsonFlag {
  seed?: number;
  episodes?: number;
}

function describe({ game, errors, warnings, passed }: CheckReport): string {
  const lines = (mark: string, findings: Finding[]): string[] =>
    findings.map(({ message }) => `  ${mark.padEnd(7)}  ${message}`);
  return printable(
    [game, ...lines("ok", passed), ...lines("warning", warnings), ...lines("error", errors), ""].join("\n"),
  );
}

export async function checkCommand(list: string, flags: CheckFlags): Promise<void> {
  const refs = await gameRefs(list);
  const games = await Promise.all(refs.map(loadGame));
  const options = samplingOptions(games, gameOptions(flags));
  const reports = games.map((game, index) => checkGame(game, { ...flags, options: options[index] }));
  for (const [index, { errors }] of reports.entries()) {
    for (const error of errors) {
      if (error.trace) error.message += await keepTrace(error.trace, refs[index]);
      delete error.trace;
    }
  }
  const ok = reports.every((report) => report.ok);
  await emit({ ok, games: new Map(reports.map((report) => [report.game, report])) }, flags, () =>
    reports.map(describe).join("\n"),
  );
  if (!ok) process.exitCode = 1;
}
