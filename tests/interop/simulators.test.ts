// Gymnasium's environments through the Python package, and a simulator in another language.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { evaluate, loadSimulator } from "../../src/games.node.js";
import { MAIN, workshop } from "../support/cli.js";
import { PYTHON, python } from "../support/python.js";

process.env.SKYCMD_PYTHON = PYTHON;
const { folder, path, write, json, succeed, run } = workshop();

/** Each process that runs it leaves its id in a folder. */
const script = (name, body, before = "") =>
  write(
    `${name}.py`,
    `import os, pathlib, time
pids = pathlib.Path(${JSON.stringify(path(`${name}-pids`))})
pids.mkdir(exist_ok=True)
(pids / str(os.getpid())).touch()
${before}
import gymnasium, skycmd
env = gymnasium.make("CartPole-v1")
def balance(obs):
    return int(obs[2] + obs[3] > 0)
${body}
`,
  );

const pidsOf = (name) => (existsSync(path(`${name}-pids`)) ? readdirSync(path(`${name}-pids`)) : []);
/** A process that has ended, but that nobody has waited for, is no longer running. */
const running = (name) =>
  pidsOf(name).filter((pid) => /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout.toString().trim()));

test("a script that prints is checked, learned, played, traced and exported, and every child is closed", () => {
  const body = `def noisy(obs):
    print("thinking", end="")
    os.write(1, b'{"skycmd": "from a C library"}\\n')
    return balance(obs)
env.close = lambda: (pids / str(os.getpid())).write_text("closed")
skycmd.serve(env, oracle=noisy, fields=["x", "speed", "angle", "spin"], actions=["left", "right"], fallback="left")`;
  const game = script("pole", body, 'print("loading", end="", flush=True)');
  expect(json(`check ${game} --episodes 6`)).toMatchObject({ ok: true, games: { "CartPole-v1": { warnings: [] } } });
  succeed(`train --game ${game} --states 4000 --rounds 1 --threads 2 --out pole.gguf`);
  expect(pidsOf("pole")).toHaveLength(1 + 3);
  const { model, oracle, random } = json(`arena pole.gguf --game ${game} --episodes 10 --trace run.jsonl`).games[
    "CartPole-v1"
  ];
  expect(model.mean_score).toBeGreaterThan(0.9 * oracle.mean_score);
  expect([random.failures, model.success_rate > 0.5]).toEqual([10, true]);
  expect(json(`replay run.jsonl --game ${game} --last 1`).departure).toBeNull();
  const [record] = succeed(`gen --game ${game} --n 5 --out -`).stdout.split("\n");
  expect(Object.keys(JSON.parse(record).state)).toEqual(["x", "speed", "angle", "spin"]);
  expect(pidsOf("pole").map((pid) => readFileSync(path(`pole-pids/${pid}`), "utf8"))).toEqual(
    pidsOf("pole").map(() => "closed"),
  );
  expect(running("pole")).toEqual([]);

  succeed("export pole.gguf --to onnx --out pole.onnx");
  const loop = `import gymnasium, onnxruntime, sys
model, env, total = onnxruntime.InferenceSession(sys.argv[1]), gymnasium.make("CartPole-v1"), 0
for seed in range(10):
    obs, done = env.reset(seed=seed)[0], False
    while not done:
        action = model.run(["action_probabilities"], {"state": obs[None]})[0].argmax()
        obs, reward, ended, cut, _ = env.step(action)
        total, done = total + reward, ended or cut
print(total / 10)`;
  expect(Number(python(loop, path("pole.onnx")))).toBeGreaterThan(400);
});

test.each([
  [
    "crashes",
    "def late(obs):\n    return 1 // int(obs[0] < 0.05)\nskycmd.serve(env, late)",
    /oracle \(seed.*Traceback.*in late.*ZeroDivisionError/s,
  ],
  ["hangs", "def stuck(obs):\n    while True: pass\nskycmd.serve(env, stuck)", /no reply in 3 s.*in stuck/s],
  ["segfaults", "import ctypes\nskycmd.serve(env, lambda obs: ctypes.string_at(0))", /SIGSEGV.*in <lambda>/s],
  ["never serves", "", /exit code 0.*skycmd.serve/s],
  ["lacks a package", "import no_such_package", /No module named.*SKYCMD_PYTHON/s],
  ["gives no action", "skycmd.serve(env, lambda obs: 2)", /2 is no action/],
  ["has continuous actions", 'skycmd.serve(gymnasium.make("Pendulum-v1"), balance)', /discrete actions/],
])("a script that %s gives one clear error, and leaves no child", (what, body, message) => {
  const name = what.replaceAll(" ", "-");
  vi.stubEnv("SKYCMD_SIMULATOR_TIMEOUT", what === "hangs" ? "3" : "");
  const { status, stderr } = run(`train --game ${script(name, body)} --threads 2 --out never.gguf`);
  vi.unstubAllEnvs();
  expect([status, stderr.match(/^skycmd:/gm)?.length, running(name)], stderr).toEqual([2, 1, []]);
  expect(stderr).toMatch(message);
});

test("no child outlives a command that is killed, even one that is stuck", async () => {
  const game = script(
    "killed",
    'def stuck(obs):\n    (pids.parent / "stuck").touch()\n    time.sleep(600)\nskycmd.serve(env, stuck)',
  );
  const command = spawn(
    process.execPath,
    [MAIN, "train", "--game", game, "--states", "100", "--threads", "2", "--out", "never.gguf"],
    { cwd: folder },
  );
  await vi.waitFor(() => expect(existsSync(path("stuck"))).toBe(true), 60_000);
  expect(running("killed")).not.toEqual([]);
  command.kill("SIGKILL");
  await once(command, "close");
  await vi.waitFor(() => expect(running("killed")).toEqual([]), 10_000);
});

test("hundreds of discrete states are learned one by one, among the legal moves", () => {
  const body = `env = gymnasium.wrappers.TimeLimit(gymnasium.make("FrozenLake-v1", desc=["S" + "F" * 19] + ["F" * 20] * 18 + ["F" * 19 + "G"], is_slippery=False), 60)
legal = lambda square: [action for action, fits in [(1, square < 380), (2, square % 20 < 19), (0, square % 20 > 0)] if fits]
skycmd.serve(env, lambda square: legal(square)[0] if square * 7919 % 3 or square % 20 == 19 else 2, legal=legal)`;
  const { games } = json(`train --game ${script("lake", body)} --states 4000 --rounds 1 --threads 1 --out lake.gguf`);
  expect([games["FrozenLake-v1"].mean_steps, json("info lake.gguf").inputs[0].kind]).toEqual([38, "category"]);
});

test("any program that speaks the protocol is a game, in the library too", () => {
  const program = `#!/bin/sh
echo 'starting up'
echo '{"skycmd": 1, "name": "shell", "questions": {"go": {"type": "noul"}}}'
while read -r request; do
  case "$request" in
    *reset*) echo '{"state": {"x": 1}, "skycmd": 1}' ;;
    *oracle*) echo '{"skycmd": 1, "answers": {"go": true}}' ;;
    *true*) echo '{"skycmd": 1, "state": {"x": 2}, "reward": 5, "done": true}' ;;
    *) echo '{"skycmd": 1, "state": {"x": 0}, "outcome": "crash"}' ;;
  esac
done`;
  chmodSync(path(write("simulator", program)), 0o755);
  const game = loadSimulator(path("simulator"));
  expect(evaluate(game, "oracle", { episodes: 3 })).toMatchObject({ game: "shell", mean_score: 5, success_rate: 1 });
  expect(evaluate(game, { decide: () => [1, 0] }, { episodes: 3 }).crashes).toBe(3);
});
