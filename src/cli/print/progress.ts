import { SingleBar } from "cli-progress";
import { printable } from "../../node/streams.js";
import type { Progress } from "../../train/run.js";
import { note } from "./output.js";

const STEPS = 1000;

/** Shows progress on standard error while `work` runs: a bar on a terminal, and a line for each stage elsewhere. */
export async function withProgress<Result>(
  work: (show: (progress: Progress) => void) => Promise<Result>,
): Promise<Result> {
  const format = "{bar} {percentage}%  {stage}";
  const bar = new SingleBar({
    format,
    barsize: 30,
    barCompleteChar: "█",
    barIncompleteChar: "░",
    clearOnComplete: true,
    linewrap: true,
  });
  let shownStage: string | undefined;
  try {
    return await work((progress) => {
      const { fraction } = progress;
      const stage = printable(progress.stage);
      if (!process.stderr.isTTY && stage !== shownStage)
        note(`${String(Math.round(100 * fraction)).padStart(3)}% ${stage}`);
      shownStage = stage;
      if (progress.note) {
        bar.stop();
        note(progress.note);
      }
      if (bar.isActive) bar.update(STEPS * fraction, { stage });
      else bar.start(STEPS, STEPS * fraction, { stage });
    });
  } finally {
    bar.stop();
  }
}
