// Node 20 counts the host's cores in a container, and threads that outnumber its quota spin while they wait.
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

function wordsIn(path: string): string[] {
  try {
    return readFileSync(path, "utf8").trim().split(/\s+/);
  } catch {
    return [];
  }
}

/** The cores' worth of time that Linux allows this process: the least of its control group and those above it. */
export function cpuQuota(root = "/"): number {
  const groups = join(root, "sys/fs/cgroup");
  const own = wordsIn(join(root, "proc/self/cgroup")).find((line) => line.startsWith("0::")) ?? "";
  const names = own.slice(3).split("/");
  const limits = names.map((_, depth) => wordsIn(join(groups, ...names.slice(0, depth + 1), "cpu.max")));
  limits.push(["quota", "period"].flatMap((part) => wordsIn(join(groups, "cpu", `cpu.cfs_${part}_us`))));
  return Math.min(...limits.map(([quota, period]) => Number(quota) / Number(period)).filter((cores) => cores > 0));
}

export const usableCores = (): number => Math.max(1, Math.min(availableParallelism(), Math.round(cpuQuota())));
