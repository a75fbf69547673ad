// Asks an upstream with patience: a failure that may pass holds back every request, for longer each time.
import { sleep } from "../base/pool.js";
import type { CheckedResponse } from "../schema/foreign-answer.js";
import type { DecisionRequest } from "../schema/request-reader.js";
import { HttpError, StateRefused, UpstreamError } from "../server/errors.js";
import type { Upstream } from "../server/upstream.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A rate limit passes within a minute or two, and a model loads in that. A server that is down gets a few seconds. */
const MAX_TRIES = { busy: 10, failed: 4 };

/** How often a request that failed so may be tried. */
function triesFor(error: HttpError): number {
  const said = error instanceof UpstreamError ? error.said : "";
  if (error instanceof StateRefused || /insufficient_quota/.test(said)) return 1;
  if (error.status === 429 || /loading model|overloaded|server busy/i.test(said)) return MAX_TRIES.busy;
  return error.status >= 500 || error.status === 408 || "retry-after" in error.headers ? MAX_TRIES.failed : 1;
}

/** `Retry-After` is in seconds, or a date. */
function askedWait({ headers }: HttpError): number {
  const after = headers["retry-after"];
  return Number(headers["retry-after-ms"]) || 1000 * Number(after) || Date.parse(after) - Date.now() || 0;
}

/** Gives nothing if the signal ends before the request is sent. One that is under way is paid for, so it finishes. */
export type PatientAsk = (request: DecisionRequest) => Promise<CheckedResponse | undefined>;

export function patiently(upstream: Upstream, signal: AbortSignal, onWait: (note: string) => void): PatientAsk {
  let resumeAt = 0;
  return async (request) => {
    for (let tries = 1; ; tries++) {
      // Another request may put it off meanwhile.
      while (Date.now() < resumeAt && !signal.aborted) await sleep(resumeAt - Date.now(), signal);
      if (signal.aborted) return undefined;
      try {
        return await upstream.ask(request);
      } catch (error) {
        if (!(error instanceof HttpError) || tries >= triesFor(error)) throw error;
        const asked = askedWait(error);
        if (asked > 10 * LONGEST_WAIT_MS) throw error;
        const wait = asked > 0 ? asked : Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (tries - 1));
        if (wait >= 2000 && Date.now() >= resumeAt) onWait(`Waiting ${Math.round(wait / 1000)} s, as ${error.message}`);
        resumeAt = Math.max(resumeAt, Date.now() + wait);
      }
    }
  };
}
