// What a server and a learner need of each other.
import type { Engine } from "../models/engine.js";

export interface Alerts {
  /** The least share of confident requests to audit for now. */
  auditRate: number;
  /** The ids of questions. A learner watches for drift itself, as it sees the audits of every process. */
  drifted: readonly string[];
  suspicious: readonly string[];
}

export interface Learning {
  readonly alerts: Alerts;
  /** Whether any of its servers has one. */
  hasUpstream: boolean;
  /** Hears of each decision: `local`, or why it was forwarded, and the tokens that the upstream billed. */
  count(ids: readonly string[], outcome: string, tokens: number): void;
  /** Takes the body of `POST /v1/feedback`, and resolves once it is on disk. */
  correct(text: string): Promise<void>;
  report(isJson: boolean): Promise<string>;
}

/** A learner's `engines` carry the rest of it, so that whoever serves them serves the learner too. */
export type EngineSource = (() => readonly Engine[]) & { learning?: Learning };

/** Higher than a plain server's, since nobody is watching: drift then costs some 150 wrong answers, and not 300. */
export const LEARNING_AUDIT_RATE = 0.05;

export const learningOf = (engines: unknown): Learning | undefined => (engines as EngineSource | undefined)?.learning;
