// Starting Node and compiling its hot code is most of a short command's time, so one process runs a test file's commands.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The others listen for signals or run from a bundle. A user's program is loaded once a process, and /dev is the process's own. */
export const canRunWarm = (args) =>
  /^(train|eval|predict|pick|info|convert|export|plan|gen|arena|check)$/.test(args[0]) &&
  !args.some((arg) => /\.([cm]?[jt]s|py|sh)\b|\/dev\//.test(arg));

export function startWarmCommand() {
  const folder = mkdtempSync(join(tmpdir(), "skycmd-host-"));
  const [requests, statuses, stdout, stderr] = ["in", "out", "stdout", "stderr"].map((name) => join(folder, name));
  execFileSync("mkfifo", [requests, statuses]);
  // Each end of a named pipe waits for the other, unless the pipe is open both ways.
  const [[hostReads, toHost], [fromHost, hostWrites]] = [requests, statuses].map((pipe) => {
    const both = openSync(pipe, "r+");
    const ends = [openSync(pipe, "r"), openSync(pipe, "w")];
    closeSync(both);
    return ends;
  });
  const stdio = [openSync(stdout, "a"), openSync(stderr, "a"), hostReads, hostWrites];
  const host = spawn(process.execPath, [join(import.meta.dirname, "command-host.mjs")], {
    stdio: ["ignore", ...stdio],
  });
  for (const descriptor of stdio) closeSync(descriptor);
  return {
    /** As `spawnSync` of the command. */
    run(args, cwd, input = "") {
      for (const file of [stdout, stderr]) truncateSync(file);
      const request = { args, cwd, env: process.env, input: Buffer.from(input).toString("base64") };
      writeFileSync(toHost, `${JSON.stringify(request)}\n`);
      const status = new Uint8Array(1);
      const size = readSync(fromHost, status);
      const output = { stdout: readFileSync(stdout, "utf8"), stderr: readFileSync(stderr, "utf8") };
      if (size === 0) throw new Error(`skycmd ${args.join(" ")} ended its process: ${output.stderr}`);
      return { status: status[0], ...output };
    },
    async stop() {
      for (const descriptor of [toHost, fromHost]) closeSync(descriptor);
      if (host.exitCode === null && host.signalCode === null) await once(host, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
