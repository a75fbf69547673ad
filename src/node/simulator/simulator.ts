// A simulator in another process, as a game. docs/simulators.md gives the protocol.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, locate, show } from "../../base/errors.js";
import { threadCleanups } from "../../base/pool.js";
import type { Answers, Game, StepResult } from "../../games/game.js";
import { rulesOf } from "../../games/rules.js";
import { parseJson, tryParse } from "../../schema/json.js";
import { Child } from "./child.js";

const PROTOCOL = 1;
/** A step in another process takes a hundred times as long as one of a module. */
const PLAY_SHARE = 0.3;

interface Reply extends StepResult {
  state?: unknown;
  legal?: unknown;
  answers?: unknown;
}

function parseReply(line: string) {
  const reply = tryParse(line);
  if (reply !== undefined) return reply as Reply;
  throw new InputError(`the simulator's reply ${show(line)} is not JSON. Write NaN and infinities as null.`);
}

/** The real world is in the child, which has only one. This is the way back to it. */
class RemoteWorld {
  readonly #requests: object[] = [];
  #latest: Reply = {};

  constructor(private readonly process: { child: Child; world?: RemoteWorld }) {}

  get latest(): Reply {
    return this.#latest;
  }

  ask(request: object): Reply {
    const { process } = this;
    if (process.world !== this) for (const earlier of this.#requests) process.child.exchange(earlier);
    process.world = this;
    return parseReply(process.child.exchange(request));
  }

  move(request: object): Reply {
    this.#latest = this.ask(request);
    this.#requests.push(request);
    return this.#latest;
  }
}

function gameOf(child: Child): Game {
  const line = child.exchange();
  const hello = parseReply(line) as Game & { skycmd: unknown; max_steps?: number };
  if (hello.skycmd !== PROTOCOL)
    throw new InputError(
      `it speaks version ${show(hello.skycmd)} of the protocol, and this skycmd ${PROTOCOL}. Update the older one.`,
    );
  const process = { child };
  return rulesOf({
    name: hello.name,
    version: hello.version ?? undefined,
    // JSON.parse would put options such as "2" and "-1" in another order.
    questions: (parseJson(line) as Map<string, unknown>).get("questions"),
    acts: hello.acts ?? undefined,
    continuous: hello.continuous ?? undefined,
    fallback: hello.fallback ?? undefined,
    maxTicks: hello.max_steps ?? undefined,
    sampling: { playShare: PLAY_SHARE },
    start(random) {
      const world = new RemoteWorld(process);
      world.move({ op: "reset", seed: Math.floor(random() * 2 ** 31) });
      return world;
    },
    observe: (world: RemoteWorld) => world.latest.state as object,
    legal: hello.legal ? (world: RemoteWorld) => world.latest.legal ?? {} : undefined,
    oracle: (world: RemoteWorld) => world.ask({ op: "oracle" }).answers as Answers,
    step: (world: RemoteWorld, answers) => world.move({ op: "step", answers }),
  }).game;
}

const started = new Map<string, { child: Child; game: Game }>();

function closeAll(): void {
  for (const { child } of started.values()) child.close();
  started.clear();
  threadCleanups.delete(closeAll);
  process.off("exit", closeAll);
}

/** Starts a Python script, or any other program, once for this thread. It is closed when the thread ends. */
export function loadSimulator(file: string | URL): Game {
  const path = file instanceof URL ? fileURLToPath(file) : resolve(file);
  const known = started.get(path);
  if (known && !known.child.hasFailed) return known.game;
  known?.child.close();
  const isPython = /\.py$/i.test(path);
  const child = new Child(isPython ? [process.env.SKYCMD_PYTHON || "python3", path] : [path]);
  try {
    const game = gameOf(child);
    if (started.size === 0) process.on("exit", closeAll);
    started.set(path, { child, game });
    threadCleanups.add(closeAll);
    return game;
  } catch (error) {
    child.close();
    if (isPython && error instanceof InputError) error.message += adviceOn(error.message);
    throw locate(path, error);
  }
}

function adviceOn(message: string): string {
  if (/^the simulator ended with exit code 0/.test(message)) return " Have the script call skycmd.serve(env, oracle).";
  return /cannot be started|No module named/.test(message)
    ? " Set SKYCMD_PYTHON to a Python that has the script's packages, and skycmd from this package's python folder."
    : "";
}
