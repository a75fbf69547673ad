// The program of a learner's training. It only reads the folder, and ends with its parent.
import { messageOf } from "../../base/errors.js";
import { sum } from "../../base/statistics.js";
import { lineSince } from "../../learner/rules.js";
import { trainLog } from "../../train/train-log.js";
import { usableCores } from "../cores.js";
import { offerTraining } from "../training-platform.js";
import { FILES, Folder, linesAt } from "./folder.js";
import type { Candidate, Job } from "./training.js";

/** The latest this many lines of the log are learned from, and as many corrections. */
const MAX_LINES = 50_000;
const MAX_THREADS = 4;

async function perform({ folder: path, until, drifts, ...options }: Job): Promise<Candidate> {
  const folder = new Folder(path);
  const lines: string[] = [];
  for (const segment of await folder.segments()) {
    for (const line of lines.length < MAX_LINES ? (await linesAt(segment.path)).reverse() : []) {
      try {
        const kept = lineSince(line, drifts, until);
        if (kept && lines.length < MAX_LINES) lines.push(kept);
      } catch {
        // A kill or a full disk tore it.
      }
    }
  }
  const corrections = (await linesAt(folder.at(FILES.corrections))).slice(-MAX_LINES);
  // One core is left to the answers.
  const threads = Math.min(MAX_THREADS, usableCores() - 1) || 1;
  const { bytes, summary } = await trainLog(lines.reverse(), { ...options, corrections, threads });
  const scores = Object.values(summary.questions);
  const answered = sum(scores.map(({ rows, coverage }) => rows * coverage));
  const right = sum(scores.map(({ rows, coverage, answered_accuracy }) => rows * coverage * (answered_accuracy ?? 0)));
  const heldOut = {
    answers: Math.round(answered),
    coverage: answered / sum(scores.map(({ rows }) => rows)),
    accuracy: right / (answered || 1),
  };
  return { bytes, heldOut, hasLog: lines.length > 0 };
}

offerTraining();
// Ctrl-C reaches every process, and the parent sets the order of the stop.
process.on("SIGINT", () => {}).on("disconnect", () => process.exit());
process.on("message", async (job: Job) => process.send?.(await perform(job).catch(messageOf)));
