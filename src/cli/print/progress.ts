import { SingleBar } from "cli-progress";
import { printable } from "../../node/streams.js";
import type { Progress } from "../../train/run.js";
import { note } from "./output.js";

const STEPS = 1000;
/** Where there is no terminal, a long stage gets a line for each such part of the bar. */
const LOGGED_STEP = 0.1;

const timeLeft = (seconds: number): string =>
  seconds < 60 ? "under a minute left" : `about ${Math.round(seconds / 60)} min left`;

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
  let shown: Progress = { stage: "", fraction: 0 };
  try {
    return await work((progress) => {
      const { fraction, secondsLeft } = progress;
      const stage = printable(progress.stage) + (secondsLeft === undefined ? "" : `, ${timeLeft(secondsLeft)}`);
      const isDue = secondsLeft !== undefined && fraction >= shown.fraction + LOGGED_STEP;
      if (!process.stderr.isTTY && (progress.stage !== shown.stage || isDue)) {
        note(`${String(Math.round(100 * fraction)).padStart(3)}% ${stage}`);
        shown = progress;
      }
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
