import type { EngineOptions } from "../../models/runtime.js";

export type EngineFlags = Omit<EngineOptions, "veto"> & { veto?: string };

export async function engineOptions(flags: EngineFlags): Promise<EngineOptions> {
  const { guess, targetAccuracy, abstainBelow, exitThreshold, truncate } = flags;
  const veto =
    flags.veto === undefined ? undefined : await (await import("../../node/veto-file.js")).loadVeto(flags.veto);
  return { guess, targetAccuracy, abstainBelow, exitThreshold, truncate, veto };
}
