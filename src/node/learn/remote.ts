// A learner as a serving process sees it, where another process owns the folder.

import { InputError, messageOf } from "../../base/errors.js";
import { Engine } from "../../models/engine.js";
import { HttpError } from "../../server/errors.js";
import type { Alerts, EngineSource, Learning } from "../../server/learning.js";
import type { FolderOwner } from "./owner.js";

type Decisions = Parameters<Learning["count"]>[];

export interface LearnerServices {
  /** Hands in what was decided, and learns which model to use. */
  sync(decisions: Decisions): Promise<{ path: string | undefined; alerts: Alerts }>;
  /** Gives any refusal, since an error loses its class on the way. */
  correct(text: string): Promise<[status: number, message: string] | undefined>;
  status(isJson: boolean): Promise<string>;
}

const SYNC_MS = 100;

export const servicesOf = (owner: FolderOwner): LearnerServices => ({
  async sync(decisions) {
    for (const decision of decisions) owner.count(...decision);
    return { path: owner.model > 0 ? owner.folder.modelPath(owner.model) : undefined, alerts: owner.alerts };
  },
  correct: (text) =>
    owner.correct(text).then(
      () => undefined,
      (error) => [error instanceof InputError ? 400 : 503, messageOf(error)],
    ),
  status: (isJson) => owner.report(isJson),
});

export async function followLearner(
  remote: LearnerServices,
  targetAccuracy: number | undefined,
): Promise<{ engines: EngineSource; sync(): Promise<void> }> {
  const decisions: Decisions = [];
  let inUse: { path?: string; engines: Engine[] } = { engines: [] };
  const sync = async (): Promise<void> => {
    const { path, alerts } = await remote.sync(decisions.splice(0));
    if (path !== inUse.path) inUse = { path, engines: path ? [await Engine.load(path, { targetAccuracy })] : [] };
    // Only now, or a drifted model would answer while the new one loads.
    learning.alerts = alerts;
  };
  const learning: { -readonly [Key in keyof Learning]: Learning[Key] } = {
    alerts: { auditRate: 0, drifted: [], suspicious: [] },
    hasUpstream: true,
    count: (...decision) => void decisions.push(decision),
    async correct(text) {
      const refusal = await remote.correct(text);
      if (refusal) throw new HttpError(...refusal);
    },
    report: (isJson) => remote.status(isJson),
  };
  // A model that was rolled back before it could be loaded is gone by the next time.
  const again = (): unknown => setTimeout(() => sync().then(again, again), SYNC_MS).unref();
  await sync().then(again, again);
  return { engines: Object.assign(() => inUse.engines, { learning }), sync };
}
