import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect } from "vitest";
import { canRunWarm, startWarmCommand } from "./warm-command.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MAIN = join(ROOT, "dist/cli/main.cjs");

/** A scratch folder for one test file, with the built command to run in it. */
export function workshop() {
  const folder = mkdtempSync(join(tmpdir(), "skycmd-"));
  let warm: ReturnType<typeof startWarmCommand> | undefined;
  afterAll(async () => {
    await warm?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  const path = (name) => join(folder, name);
  const run = (line, input?) => {
    const args = Array.isArray(line) ? line.map(String) : line.split(" ");
    if (!canRunWarm(args))
      return spawnSync(process.execPath, [MAIN, ...args], { cwd: folder, input, encoding: "utf8", maxBuffer: 2 ** 28 });
    warm ??= startWarmCommand();
    return warm.run(args, folder, input);
  };
  const succeed = (args, input?) => {
    const result = run(args, input);
    expect(result.status, result.stderr).toBe(0);
    return result;
  };
  return {
    folder,
    path,
    run,
    succeed,
    json: (args) => JSON.parse(succeed([...(Array.isArray(args) ? args : args.split(" ")), "--json", "-"]).stdout),
    write(name, content) {
      writeFileSync(path(name), content);
      return name;
    },
    /** Expects exit 2 with one line of error, and returns that line. */
    refuse(args, input?) {
      const { status, stderr } = run(args, input);
      const errors = stderr.split("\n").filter((line) => line.startsWith("skycmd:"));
      expect({ status, errors: errors.length }, stderr).toEqual({ status: 2, errors: 1 });
      expect(stderr).not.toMatch(/^\s+at /m);
      return errors[0];
    },
  };
}
