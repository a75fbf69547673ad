// One episode on the page: a session, who flies it, and what the panels show of it. It knows no canvas and no DOM.
import type { AbstainReason, Engine, State } from "skycmd";
import { type AiStep, type Game, GameSession, games, type Snapshot, type StepReport } from "skycmd/games";
import { messageOf } from "../format.js";
import type { Scene } from "../scenes/scene.js";
import { Clock } from "./clock.js";
import { Hands } from "./hands.js";
import { Pace } from "./pace.js";

export type Pilot = Engine | "oracle" | "human";

const KEPT_VIEWS = 56;
/** At a speed that the machine cannot hold, the game slows down and the page stays alive. */
const MAX_WORK_MS = 12;
/** Numbers that change more often than this cannot be read. */
const SHOW_EVERY_MS = 80;

export class Flight {
  readonly session: GameSession;
  readonly clock = new Clock();
  readonly hands = new Hands();
  speed = 1;
  paused = false;
  vetoOn = true;
  /** A person who has just been handed the controls gets time to find the keys. */
  waiting = false;
  pace: Pace;
  snapshot: Snapshot;
  /** The latest views, oldest first. */
  readonly past: unknown[];
  /** The latest tick, and the latest answer of a model or the oracle. */
  report: StepReport | undefined;
  answer: AiStep | undefined;
  /** The latest tick that the veto changed, and whether its replacement is still in force. */
  veto: (StepReport & { tick: number; standing: boolean }) | undefined;
  /** The latest tick on which the model abstained, and whether that is still its latest answer. */
  abstention: { reason: AbstainReason; fallback: boolean; tick: number; standing: boolean } | undefined;
  /** Why a model was replaced by the oracle in mid-flight. */
  fault: string | undefined;

  #pilot: Pilot | undefined;
  readonly #ticksADecision: number;
  readonly #watchers = new Set<() => void>();
  /** The latest request waits for a due tick, and holds until the next one. */
  #request: "made" | "in force" | "over" = "over";
  #unshown = false;
  #sinceShown = 0;
  #shownAction: string | undefined;
  #shownEarly = false;

  constructor(
    readonly scene: Scene,
    readonly seed: number,
  ) {
    this.session = new GameSession(scene.name, seed, scene.options);
    this.#ticksADecision = (games as Record<string, Game>)[scene.name].decideEvery ?? 1;
    this.pace = this.#newPace();
    this.snapshot = this.session.snapshot();
    this.past = [this.snapshot.view];
  }

  #newPace(): Pace {
    return new Pace((1e6 * this.#ticksADecision) / this.scene.ticksPerSecond);
  }

  get pilot(): Pilot | undefined {
    return this.#pilot;
  }

  /** With no pilot, as while a model loads, the game stands still. */
  setPilot(pilot: Pilot | undefined): void {
    if (pilot === this.#pilot) return;
    this.#pilot = pilot;
    this.waiting = pilot === "human";
    this.pace = this.#newPace();
    this.session.setDecideEvery(1);
    this.hands.releaseAll();
    if (pilot === "human") this.answer = undefined;
    this.abstention = undefined;
    this.#show();
  }

  setVeto(on: boolean): void {
    this.session.setVeto(on);
    this.vetoOn = on;
    if (!on && this.veto) this.veto.standing = false;
    this.#show();
  }

  setPaused(paused: boolean): void {
    this.paused = paused;
    this.#show();
  }

  /** What the latest decision saw, or what a person's next one would. */
  get state(): State {
    return this.answer?.state_text || this.session.observe();
  }

  /** Whether ticks pass by themselves. */
  get isRunning(): boolean {
    return Boolean(this.#pilot) && !this.paused && !this.waiting && !this.snapshot.done;
  }

  /** While paused, a press plays one tick. */
  press(action: string): void {
    if (this.#pilot !== "human") return;
    this.waiting = false;
    this.hands.press(action, this.scene.input === "hold");
    if (this.paused) this.step();
  }

  step(): void {
    this.paused = true;
    if (this.#pilot && !this.snapshot.done) this.#tick();
    this.clock.land();
    this.#show();
  }

  /** Plays the ticks that have come due since the display's last frame. */
  advance(milliseconds: number): void {
    this.clock.pass(milliseconds, this.speed * this.scene.ticksPerSecond);
    const deadline = performance.now() + MAX_WORK_MS;
    while (this.clock.due && this.#mayTick()) {
      this.clock.take();
      this.#tick();
      if (performance.now() > deadline) break;
    }
    this.clock.settle();

    // An action that lasts one tick would seldom be seen, so a new one is shown at once and left up for a while.
    this.#sinceShown += milliseconds;
    const early = !this.#shownEarly && this.report?.executed !== this.#shownAction;
    if (this.#unshown && (early || this.snapshot.done || this.#sinceShown >= SHOW_EVERY_MS)) {
      this.#show();
      this.#shownEarly = early;
    }
  }

  /** Calls `watcher` whenever the panels have something new. Returns the way to stop. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  #mayTick(): boolean {
    return this.isRunning && !(this.#pilot === "human" && this.scene.input === "turn" && this.hands.idle);
  }

  #tick(): void {
    const { session } = this;
    const due = this.snapshot.stats.steps % this.#ticksADecision === 0;
    const key = this.#pilot === "human" ? this.hands.next() : undefined;
    const stepped = key === undefined ? this.#decide() : session.stepHuman(key);
    // A session repeats the last request for good, which would read as a request that was ignored.
    if (key || (key === undefined && this.answer?.decided)) this.#request = "made";
    if (due) this.#request = this.#request === "made" ? "in force" : "over";
    const report = this.#request === "over" ? { ...stepped, action: "none" } : stepped;
    this.report = report;
    this.snapshot = session.snapshot();
    if (report.vetoed) this.veto = { ...report, tick: this.snapshot.stats.steps, standing: true };
    else if (this.veto && due) this.veto.standing = false;
    const { abstain_reason: reason, fallback } = report;
    if (reason) this.abstention = { reason, fallback, tick: this.snapshot.stats.steps, standing: true };
    else if (this.abstention && this.answer?.decided) this.abstention.standing = false;
    if (this.past.push(this.snapshot.view) > KEPT_VIEWS) this.past.shift();
    this.#unshown = true;
  }

  #decide(): AiStep {
    const { session } = this;
    try {
      this.answer = typeof this.#pilot === "object" ? session.stepAi(this.#pilot) : session.stepOracle();
    } catch (error) {
      this.fault = messageOf(error);
      this.setPilot("oracle");
      this.answer = session.stepOracle();
    }
    if (this.answer.decided) {
      this.pace.record(this.answer.micros);
      session.setDecideEvery(this.pace.decideEvery);
    }
    return this.answer;
  }

  #show(): void {
    this.#unshown = false;
    this.#sinceShown = 0;
    this.#shownAction = this.report?.executed;
    for (const watcher of this.#watchers) watcher();
  }
}
