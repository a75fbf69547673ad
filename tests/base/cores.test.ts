import { expect, test } from "vitest";
import { cpuQuota } from "../../src/node/cores.js";
import { workshop } from "../support/cli.js";
import { writeFolder } from "../support/s1.js";

const { path } = workshop();
const GROUPS = "sys/fs/cgroup";

test.each([
  ["none", { other: "" }, Number.POSITIVE_INFINITY],
  ["no limit", { [`${GROUPS}/cpu.max`]: "max 100000\n" }, Number.POSITIVE_INFINITY],
  ["a container", { "proc/self/cgroup": "0::/\n", [`${GROUPS}/cpu.max`]: "200000 100000\n" }, 2],
  [
    "a parent",
    { "proc/self/cgroup": "0::/a/b\n", [`${GROUPS}/a/cpu.max`]: "50000 100000", [`${GROUPS}/a/b/cpu.max`]: "max 1" },
    0.5,
  ],
  ["version 1", { [`${GROUPS}/cpu/cpu.cfs_quota_us`]: "300000\n", [`${GROUPS}/cpu/cpu.cfs_period_us`]: "100000\n" }, 3],
])("the quota of %s", (name, files, cores) => {
  const bytes = Object.fromEntries(Object.entries(files).map(([file, text]) => [file, Buffer.from(text)]));
  expect(cpuQuota(writeFolder(path(name), bytes))).toBe(cores);
});
