// The owner of a learner's folder: it logs, trains, tries each candidate on later requests, and promotes it or not.
import { createHash } from "node:crypto";
import { rename } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { InputError, messageOf, show } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import { feedbackLine } from "../../learner/feedback.js";
import * as rules from "../../learner/rules.js";
import {
  countDecision,
  describeQuestion,
  type LearnerStatus,
  type ModelStatus,
  type QuestionStatus,
  statusPage,
} from "../../learner/status.js";
import { Engine } from "../../models/engine.js";
import { readForeignAnswer } from "../../schema/foreign-answer.js";
import { parseJson, stringifyJson } from "../../schema/json.js";
import { type ReadRequest, RequestReader } from "../../schema/request-reader.js";
import { HttpError } from "../../server/errors.js";
import { type Alerts, LEARNING_AUDIT_RATE, type Learning } from "../../server/learning.js";
import { type Comparison, compare, LocalModels } from "../../server/local.js";
import { Turn } from "../../server/turns.js";
import { warnOnConsole } from "../../server/warnings.js";
import { LogFile } from "../serve/log-file.js";
import { FILES, type Folder, type LogBounds, linesAt } from "./folder.js";
import { type Candidate, train } from "./training.js";

export interface LearnerOptions {
  /** The share of its answers in which a model must agree with the upstream. The default is 0.95. */
  targetAccuracy?: number;
  /** A pretrained encoder for each model, such as `english`. */
  encoder?: string;
  /** The log's bounds. The defaults are 30 days and 256 MB. */
  keepDays?: number;
  keepMb?: number;
  /** Hears that a model was promoted, refused or rolled back. */
  onNews?: (message: string) => void;
  /** Hears that a training or a write has failed. The default is `console.warn`. */
  onWarning?: (message: string) => void;
}

/** The content of `learner.json`. */
interface Saved {
  skycmd_learner: 1;
  lines: number;
  trained: rules.Amount & { time: number };
  drifts: rules.Drift[];
  /** Of the first of `models`. */
  trial?: rules.Trial;
  models: ModelStatus[];
  questions: QuestionStatus[];
}

const TICK_MS = 250;
const TICKS = { prune: 4, save: 20 };
const MAX_HISTORY = 50;
/** The characters of the lines that may wait to be judged. Any more are only logged. */
const MAX_WAITING = 32 * 2 ** 20;
/** At 0.2, a few audits weigh so much that luck often refuses a good model. */
const TRIAL_AUDIT_RATE = 0.5;
const NEVER_ABORTED = { aborted: false };

const keyOf = (state: unknown): string => createHash("sha1").update(stringifyJson(state)).digest("base64");
const modelsOf = (engines: Engine[]): LocalModels => new LocalModels(engines, true, LEARNING_AUDIT_RATE);

/** The answers that `models` would give to a logged request. */
async function agreementsOf(
  models: LocalModels,
  request: ReadRequest,
  drifted: readonly string[] = [],
): Promise<Comparison[]> {
  const checked = request.questions.list.map((question) => readForeignAnswer(question, request.members.get("answers")));
  const verdict = await models.evaluate(request, 1, new Turn(NEVER_ABORTED));
  for (const [index, monitor] of verdict.route.monitors.entries())
    if (monitor) monitor.isDrifted = drifted.includes(request.questions.list[index].id);
  return compare(verdict, checked).filter(({ isCovered }) => isCovered);
}

export class FolderOwner implements Learning {
  hasUpstream = false;
  /** The number of the model in use, or 0. */
  model = 0;
  inUse = modelsOf([]);
  #saved: Saved = {
    skycmd_learner: 1,
    lines: 0,
    trained: { lines: 0, corrections: 0, time: 0 },
    drifts: [],
    models: [],
    questions: [],
  };
  #written = "";
  #published = 0;
  #candidate: LocalModels | undefined;
  /** While no model answers, the lines that come during a training are as good a test as later ones. */
  #training: { stop: AbortController; lines: string[]; size: number; keepsLines: boolean } | undefined;
  #corrections = 0;
  #waiting = 0;
  #isClosed = false;
  #timer: NodeJS.Timeout | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #correctionsFile: LogFile | undefined;
  readonly #corrected = new Set<string>();
  readonly #suspicious = new Set<string>();
  readonly #broken = new Set<number>();
  readonly #reader = new RequestReader();
  readonly #target: number;
  readonly #bounds: LogBounds;
  readonly #warn: (message: string) => void;

  constructor(
    readonly folder: Folder,
    private readonly options: LearnerOptions,
  ) {
    const { targetAccuracy = 0.95, keepDays = 30, keepMb = 256, onWarning = warnOnConsole() } = options;
    for (const [name, value] of Object.entries({ targetAccuracy, keepDays, keepMb })) {
      const isShare = name === "targetAccuracy";
      if (!(typeof value === "number" && value > 0 && value < (isShare ? 1 : Infinity)))
        throw new InputError(
          `${option(name)} must be a number above 0${isShare ? " and under 1" : ""}, but is ${show(value)}.`,
        );
    }
    this.#target = targetAccuracy;
    this.#bounds = { ms: keepDays * 86_400_000, bytes: keepMb * 1e6 };
    this.#warn = onWarning;
  }

  async open(): Promise<void> {
    const { folder } = this;
    const saved = (await linesAt(folder.at(FILES.state))).join("");
    try {
      if (saved) this.#saved = JSON.parse(saved);
    } catch {
      this.#warn(`${folder.at(FILES.state)} is damaged, so the history starts again. The models and the log are kept.`);
    }
    if (this.#saved?.skycmd_learner !== 1)
      throw new InputError(`${folder.at(FILES.state)} has a format that this skycmd cannot read. Update skycmd.`);
    this.#correctionsFile = await LogFile.open(folder.at(FILES.corrections), true);
    for (const line of await linesAt(folder.at(FILES.corrections))) {
      try {
        this.#noteCorrection((parseJson(line) as Map<string, unknown>).get("state"));
      } catch {
        // It was torn, and so never acknowledged.
      }
    }
    const { trial, models, trained } = this.#saved;
    // Someone may have deleted corrections.
    trained.corrections = Math.min(trained.corrections, this.#corrections);
    if (trial)
      this.#candidate = await this.#load(folder.modelPath(models[0].model, ".candidate")).catch(() => undefined);
    if (trial && !this.#candidate) this.#close("failed", "Its trial was lost in a restart.");
    await this.#follow();
    this.#tick(0);
  }

  /** All that reads and then changes the state runs in turn. A failure is reported, and stops nothing. */
  #inTurn(work: () => unknown): Promise<unknown> {
    this.#queue = this.#queue.then(work).catch((error) => this.#warn(`the learner: ${messageOf(error)}`));
    return this.#queue;
  }

  #tick(ticks: number): void {
    void this.#inTurn(async () => {
      if (this.#isClosed) return;
      this.#timer = setTimeout(() => this.#tick(ticks + 1), TICK_MS).unref();
      await this.#follow();
      if (!this.#training && !this.#candidate && !this.#wanted()) void this.#train();
      // Pruning comes first, as it may free the disk.
      if (ticks % TICKS.prune === 0)
        await this.folder.prune(this.#bounds, this.#candidate && this.#saved.models[0].model);
      if (this.model !== this.#published) await this.#publish();
      if (ticks % TICKS.save === 0) await this.#save();
    });
  }

  async #publish(): Promise<void> {
    if (this.model > 0) await this.folder.publish(this.model);
    this.#published = this.model;
  }

  async #save(): Promise<void> {
    const text = `${JSON.stringify(this.#saved)}\n`;
    if (text !== this.#written) await this.folder.write(this.folder.at(FILES.state), text);
    this.#written = text;
  }

  async #load(path: string): Promise<LocalModels> {
    return modelsOf([await Engine.load(path, { targetAccuracy: this.options.targetAccuracy })]);
  }

  /** Takes up the latest promoted model, which is an earlier one after a rollback. */
  async #follow(loaded?: LocalModels): Promise<void> {
    const [model = 0] = (await this.folder.models()).filter((own) => !this.#broken.has(own));
    if (model === this.model) return;
    try {
      this.inUse = loaded ?? (model > 0 ? await this.#load(this.folder.modelPath(model)) : modelsOf([]));
    } catch (error) {
      this.#broken.add(model);
      this.#warn(`${messageOf(error)} An earlier model is used, if there is one.`);
      return this.#follow();
    }
    this.model = model;
    this.#suspicious.clear();
    const old = this.#saved.models.find(({ status }) => status === "in use");
    if (old?.model === model) return;
    const own = this.#saved.models.find((one) => one.model === model);
    if (own) own.status = "in use";
    if (old) old.status = old.model < model ? "replaced" : this.#broken.has(old.model) ? "failed" : "rolled back";
    for (const question of this.#saved.questions) [question.compared, question.agreed] = [0, 0];
    if (old?.status !== "rolled back") return;
    this.#abandon("It was trained before a rollback.");
    this.options.onNews?.(`Rolled back from model ${old.model} to model ${model}.`);
  }

  #drifted(): rules.Drift[] {
    return this.#saved.drifts.filter(({ until }) => until === undefined);
  }

  /** Whether no model answers anything. */
  #isIdle(): boolean {
    return [...this.inUse.learnedIds].every((id) => this.alerts.drifted.includes(id));
  }

  #wanted(): rules.Amount | undefined {
    const { lines, trained } = this.#saved;
    const now = { lines, corrections: this.#corrections };
    return rules.stillWanted(now, trained, Date.now() - trained.time, this.hasUpstream && lines > 0);
  }

  async #train(): Promise<void> {
    const training = { stop: new AbortController(), lines: [], size: 0, keepsLines: this.#isIdle() };
    this.#training = training;
    const { folder, options } = this;
    const { lines, drifts, models } = this.#saved;
    const [trained, until] = [{ lines, corrections: this.#corrections, time: Date.now() }, new Date().toISOString()];
    const model =
      Math.max(models[0]?.model ?? 0, ...(await folder.models()), ...(await folder.models(".rolled-back"))) + 1;
    const job = {
      folder: folder.path,
      name: `copy-${model}`,
      until,
      drifts,
      targetAccuracy: this.#target,
      encoder: options.encoder,
    };
    const result = folder.flush().then(() => train(job, training.stop.signal));
    await result.catch(() => {});
    await this.#inTurn(async () => {
      if (this.#training !== training) return;
      this.#training = undefined;
      // Only now, so that a training that a kill cut short is due again.
      this.#saved.trained = trained;
      models.unshift({ model, time: until, status: "on trial", reason: "" });
      this.#saved.models = models.filter(({ status }, rank) => rank < MAX_HISTORY || status === "in use");
      try {
        await this.#begin(await result, training.lines);
      } catch (error) {
        // The message may quote a state, and so stays off the status page.
        this.#close("failed", "It could not be trained or saved. The server has printed the cause.");
        this.#warn(`model ${model} could not be trained or saved: ${messageOf(error)}`);
      }
      await this.#save();
    });
  }

  async #begin({ bytes, heldOut, hasLog }: Candidate, lines: readonly string[]): Promise<void> {
    const [own] = this.#saved.models;
    const inUse = this.#saved.models.find(({ status }) => status === "in use")?.held_out;
    const ruling = rules.judgeHeldOut(heldOut, inUse, this.#target, !(this.hasUpstream && hasLog));
    own.held_out = heldOut;
    if (ruling?.promoted !== false) {
      await this.folder.write(this.folder.modelPath(own.model, ".candidate"), bytes);
      this.#candidate = await this.#load(this.folder.modelPath(own.model, ".candidate"));
      this.#saved.trial = rules.newTrial();
    }
    if (ruling) return this.#carryOut(ruling);
    for (const line of lines) await this.#observe(line, this.#saved.trial, true);
    await this.#judge();
  }

  async #judge(): Promise<void> {
    const ruling = this.#saved.trial && rules.judge(this.#saved.trial, this.#target, !this.#wanted());
    if (ruling) await this.#carryOut(ruling);
  }

  async #carryOut({ promoted, reason }: rules.Ruling): Promise<void> {
    const [{ model }] = this.#saved.models;
    const candidate = this.#candidate;
    if (promoted) await rename(this.folder.modelPath(model, ".candidate"), this.folder.modelPath(model));
    this.#close(promoted ? "replaced" : "refused", reason);
    if (!promoted) return;
    await this.#follow(candidate);
    for (const drift of this.#drifted()) drift.until = new Date().toISOString();
    await this.#publish()
      .then(() => this.#save())
      .catch((error) => this.#warn(messageOf(error)));
  }

  /** Ends the latest model's trial. */
  #close(status: ModelStatus["status"], reason: string): void {
    const { model } = Object.assign(this.#saved.models[0], { status, reason });
    [this.#candidate, this.#saved.trial] = [undefined, undefined];
    if (status !== "failed")
      this.options.onNews?.(`${status === "refused" ? "Refused" : "Promoted"} model ${model}. ${reason}`);
  }

  #abandon(reason: string): void {
    this.#training?.stop.abort();
    this.#training = undefined;
    if (this.#candidate) this.#close("refused", reason);
  }

  #noteDrift(id: string, isDrifted: boolean): void {
    const [saved, now] = [this.#saved, new Date().toISOString()];
    for (const drift of this.#drifted()) if (drift.id === id) drift.until = now;
    if (!isDrifted) return;
    saved.drifts = [...saved.drifts.filter((own) => own.id !== id), { id, since: now }];
    [saved.lines, saved.trained.lines] = [0, 0];
    this.#warn(
      `the upstream has changed its answers to ${show(id)}. It is forwarded until a new model has learned them.`,
    );
    this.#abandon(`It was trained before ${show(id)} drifted.`);
  }

  /** The answers of the model in use, which also show whether it has drifted. */
  async #audit(request: ReadRequest): Promise<Comparison[]> {
    const { drifted } = this.alerts;
    const agreements = await agreementsOf(this.inUse, request, drifted);
    for (const { id, agreed, monitor, hasChanged } of agreements) {
      const question = this.#saved.questions.find((own) => own.id === id) ?? { compared: 0, agreed: 0 };
      question.compared++;
      question.agreed += Number(agreed);
      this.#suspicious[monitor?.isSuspicious ? "add" : "delete"](id);
      if (hasChanged) this.#noteDrift(id, !drifted.includes(id));
    }
    return agreements.some(({ id }) => drifted.includes(id)) ? [] : agreements;
  }

  /** `trial` is the one that the line came in. One that `isReplayed` came during the training, and was counted then. */
  async #observe(line: string, trial: rules.Trial | undefined, isReplayed = false): Promise<void> {
    await nextTurn();
    const request = this.#reader.read(line);
    const reason = String(request.members.get("reason"));
    for (const own of reason === "audit" && !isReplayed ? this.#saved.questions : [])
      own.audits += Number(request.questions.list.some(({ id }) => id === own.id));
    // There the upstream is known to be wrong.
    if (this.#corrected.size > 0 && this.#corrected.has(keyOf(request.state))) return;
    const inUse = !isReplayed && /audit|drifted|shadow/.test(reason) ? await this.#audit(request) : [];
    if (!trial || trial !== this.#saved.trial || !this.#candidate) return;
    const weight = 1 / Number(request.members.get("rate") ?? 1);
    rules.record(trial, weight, await agreementsOf(this.#candidate, request), inUse);
    if (!isReplayed) await this.#judge();
  }

  async log(line: string): Promise<void> {
    if (this.#isClosed) throw new InputError("the learner is closed.");
    this.hasUpstream = true;
    const training = this.#training;
    if (training?.keepsLines && training.size < MAX_WAITING) {
      training.lines.push(line);
      training.size += line.length;
    }
    const { trial } = this.#saved;
    if (this.#waiting < MAX_WAITING) {
      this.#waiting += line.length;
      void this.#inTurn(() => this.#observe(line, trial).finally(() => (this.#waiting -= line.length)));
    }
    await this.folder.append(line, this.#bounds);
    this.#saved.lines++;
  }

  get alerts(): Alerts {
    const isTrying = (this.#saved.trial?.lines ?? Infinity) < 2 * rules.trialLength(this.#target);
    const drifted = this.#drifted().map(({ id }) => id);
    return { auditRate: isTrying ? TRIAL_AUDIT_RATE : 0, drifted, suspicious: [...this.#suspicious] };
  }

  count(ids: readonly string[], outcome: string, tokens: number): void {
    for (const id of ids) countDecision(this.#saved.questions, id, outcome, tokens / ids.length, Date.now());
  }

  #noteCorrection(state: unknown): void {
    this.#corrected.add(keyOf(state));
    this.#corrections++;
  }

  async correct(text: string): Promise<void> {
    const { line, state } = feedbackLine(text);
    if (this.#isClosed) throw new HttpError(503, "the learner is closed.");
    await this.#correctionsFile?.append(line).catch((error) => {
      this.#warn(`a correction was refused: ${messageOf(error)}`);
      throw new HttpError(503, "the correction could not be written to disk. Send it again later.");
    });
    this.#noteCorrection(state);
    if (!this.hasUpstream && this.#candidate)
      void this.#inTurn(() => this.#abandon("There is no upstream to test it on."));
  }

  #waitingFor(): string {
    const [{ trial, models }, wanted] = [this.#saved, this.#wanted()];
    if (trial)
      return `later requests to test model ${models[0].model} on: it has had ${count(trial.lines)} of about ${count(rules.trialLength(this.#target))}`;
    if (this.#training || !wanted) return "a training to end";
    const requests = this.hasUpstream ? `${count(wanted.lines)} more answers of the upstream, or ` : "";
    return `${requests}${count(wanted.corrections)} more corrections, to train on`;
  }

  async status(): Promise<LearnerStatus> {
    await this.#queue;
    const { questions, models } = structuredClone(this.#saved);
    return {
      target_accuracy: this.#target,
      waiting_for: this.#waitingFor(),
      questions: questions.map((own) => describeQuestion(own, this.alerts.drifted.includes(own.id))),
      models,
    };
  }

  async report(isJson: boolean): Promise<string> {
    return (isJson ? JSON.stringify : statusPage)(await this.status());
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#inTurn(async () => {
      clearTimeout(this.#timer);
      this.#training?.stop.abort();
      this.#training = undefined;
      await Promise.all([this.folder.flush(), this.#correctionsFile?.flush()]);
      await this.#save();
    });
  }
}
