// Asks about many rows at once, and tells a failure that is one row's from one that would strike them all.
import { InputError } from "../base/errors.js";
import { range } from "../base/statistics.js";
import { HttpError, isCallersFault, StateRefused, UpstreamError } from "../server/errors.js";

export interface Job {
  location: string;
  /** Gives false if it was stopped before it asked. */
  ask(): Promise<boolean>;
  /** Saves that the row gets no answer. */
  refuse(reason: string): Promise<void>;
}

/** So many failures in a row are no accident of the rows. One that was tried several times counts for more. */
const MAX_FAILURES = 10;
const RETRIED = 4;
/** Gemini and Anthropic give these the status of a bad request. */
const OF_THE_ACCOUNT = /api.key|credit balance|quota|(billing.hard|usage|key).limit/i;

/** Gives a failure that the next run will try again. Where this one cannot go on, `stop` gets the reason. */
export async function askAll(
  jobs: Job[],
  concurrency: number,
  stop: AbortController,
  onDone: () => void,
): Promise<string | undefined> {
  const doubtful = new Map<Job, string>();
  let [first, end, inARow, hasAnswers] = [0, jobs.length, 0, false];
  let passing: string | undefined;
  const onFailure = async (job: Job, error: unknown): Promise<void> => {
    if (error instanceof InputError || (error instanceof UpstreamError && OF_THE_ACCOUNT.test(error.said)))
      return stop.abort(error.message);
    if (!(error instanceof HttpError)) throw error;
    const message = `${job.location}: ${error.message}`;
    if (error instanceof StateRefused) {
      // Any number of rows may be filtered, but a model that never gives an option is a waste of money.
      if (!isCallersFault(error)) inARow++;
      await job.refuse(message);
    } else if (error.status >= 500 || error.status === 408) {
      inARow += RETRIED;
      passing ??= message;
    } else if (error.status === 403 || isCallersFault(error)) {
      inARow++;
      doubtful.set(job, message);
    } else stop.abort(error.message);
    if (inARow >= MAX_FAILURES) stop.abort(`one row after another got no label. The last is ${message}`);
  };
  const work = async (): Promise<void> => {
    while (first < end && !stop.signal.aborted) {
      // Bad rows come in runs, so after one the next is taken from the far end.
      const job = jobs[inARow > 0 ? --end : first++];
      try {
        if (!(await job.ask())) return;
        [inARow, hasAnswers] = [0, true];
      } catch (error) {
        await onFailure(job, error);
      }
      onDone();
    }
  };
  await Promise.all(range(concurrency).map(() => work().catch((error) => Promise.reject(stop.abort() ?? error))));
  // A bad request is its row's fault, if others were answered.
  if (!hasAnswers || stop.signal.aborted) return stop.signal.reason ?? passing ?? [...doubtful.values()][0];
  for (const [job, message] of doubtful) await job.refuse(message);
  return passing;
}
