import cluster from "node:cluster";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, wholeNumber } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import { type Learner, startLearner } from "../../node/learn/learner.js";
import type { FolderOwner, LearnerOptions } from "../../node/learn/owner.js";
import { followLearner, type LearnerServices, servicesOf } from "../../node/learn/remote.js";
import { DEFAULT_MODEL } from "../../node/models.js";
import { checkAddress, urlOf } from "../../node/port.js";
import { runWorker, type Shared, type Started, startWorkers } from "../../node/serve/cluster.js";
import { listen } from "../../node/serve/listen.js";
import { LogFile } from "../../node/serve/log-file.js";
import { followModels, followVeto } from "../../node/serve/models.js";
import { buildService } from "../../server/handler.js";
import { learningOf } from "../../server/learning.js";
import { Metrics } from "../../server/metrics.js";
import { DEFAULT_TIMEOUT_MS, type HandlerOptions } from "../../server/options.js";
import type { EngineFlags } from "../flags/engine-options.js";
import { commaList } from "../flags/parsers.js";
import { note } from "../print/output.js";

interface ServeFlags
  extends EngineFlags,
    Pick<LearnerOptions, "encoder" | "keepDays" | "keepMb">,
    Pick<
      HandlerOptions,
      "apiKey" | "upstreamApi" | "upstreamModel" | "maxForwards" | "shadow" | "auditRate" | "fallback" | "maxBodyBytes"
    > {
  host: string;
  port: number;
  workers: number;
  upstream?: string;
  upstreamTimeout?: number;
  log?: string;
  learn?: string;
  cors?: string | true;
  truncate?: boolean;
}

const MAX_WORKERS = 256;
const WARNING_QUIET_MS = 10_000;
const NEWS_QUIET_MS = 300;
const MAX_WARNINGS = 20;
/** How long a stop may take, beyond one wait for the upstream. */
const STOP_SLACK_MS = 1500;

const timeoutOf = ({ upstreamTimeout }: ServeFlags): number | undefined =>
  upstreamTimeout === undefined ? undefined : Math.round(1000 * upstreamTimeout);

/** A failing upstream or disk fails for every request, and every worker sees each new model. */
function withoutRepeats(quietMs: number, tell: (message: string) => void): (message: string) => void {
  const recent = new Set<string>();
  return (message) => {
    if (recent.has(message) || recent.size >= MAX_WARNINGS) return;
    recent.add(message);
    setTimeout(() => recent.delete(message), quietMs).unref();
    tell(message);
  };
}

async function start(
  paths: string[],
  flags: ServeFlags,
  metrics: Metrics,
  shared: Shared,
  learner?: Learner,
): Promise<Started> {
  const { upstream, upstreamApi, upstreamModel, maxForwards, shadow, auditRate, fallback, maxBodyBytes, cors, log } =
    flags;
  const { targetAccuracy, abstainBelow, exitThreshold, truncate, apiKey = process.env.SKYCMD_API_KEY } = flags;
  const engineOptions = { targetAccuracy, abstainBelow, exitThreshold, truncate };
  const files = await followModels(paths, engineOptions, metrics, shared);
  const follower =
    flags.learn !== undefined && !learner ? await followLearner(shared as LearnerServices, targetAccuracy) : undefined;
  const engines = (learner ?? follower)?.engines ?? (() => files);
  const options: HandlerOptions = {
    engines,
    veto: flags.veto === undefined ? undefined : await followVeto(flags.veto, shared),
    upstream,
    upstreamKey: process.env.SKYCMD_UPSTREAM_KEY,
    upstreamApi,
    upstreamModel,
    maxForwards,
    upstreamTimeoutMs: timeoutOf(flags),
    shadow,
    auditRate,
    fallback,
    onLog: log !== undefined || (flags.learn !== undefined && upstream !== undefined) ? shared.log : undefined,
    onWarning: shared.warn,
    ...(apiKey !== undefined && { apiKey }),
    cors: cors === true ? "*" : cors?.includes(",") ? commaList(cors) : cors,
    maxBodyBytes,
  };
  const service = buildService(options, metrics, { report: shared.report, host: flags.host });
  const listening = await listen(service, flags.host, flags.port);
  const stop = () => listening.stop().then(follower?.sync);
  return { ...listening, stop, names: engines().map((engine) => engine.info().name) };
}

function announce({ address, names }: Started, flags: ServeFlags): void {
  const url = urlOf(address);
  const workers = flags.workers > 1 ? `, with ${flags.workers} workers` : "";
  note(`Serving ${names.join(", ") || "no model"} on ${url}${workers}.`);
  if (flags.upstream !== undefined) {
    const what =
      flags.shadow || (names.length === 0 && flags.learn === undefined) ? "every request" : "what is not answered here";
    const key = process.env.SKYCMD_UPSTREAM_KEY ? "" : ", with no key, as SKYCMD_UPSTREAM_KEY is not set";
    note(`Forwarding ${what} to ${new URL(flags.upstream).host}${key}.`);
  }
  if (flags.learn !== undefined) note(`Learning in ${flags.learn}. See ${url}/status.`);
  if ((flags.apiKey ?? process.env.SKYCMD_API_KEY) === undefined && !/^(127\.|::1$)/.test(address.address)) {
    note("warning: anyone who can reach this machine may call the server. Set --api-key.");
  }
}

function summary(metrics: Metrics, { names }: Started): string {
  const { request_coverage: requests, question_coverage: questions, agreement } = metrics.shares();
  const share = ({ hits, of }: typeof requests, things: string): string =>
    `${percent(hits / of)} of ${count(of)} ${things}`;
  return [
    "Stopped.",
    (names.length > 0 || requests.hits > 0) &&
      requests.of > 0 &&
      `The models were sure of ${share(requests, "requests")}, and of ${share(questions, "questions")}.`,
    agreement.of > 0 &&
      `In those requests, the upstream agreed with ${share(agreement, "answers")} that were compared.`,
  ]
    .filter(Boolean)
    .join(" ");
}

const nextStopSignal = (): Promise<unknown> =>
  new Promise((resume) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, resume);
  });

function checkLearning(models: readonly string[], flags: ServeFlags): void {
  const isLearning = flags.learn !== undefined;
  const strays = isLearning
    ? (["abstainBelow", "exitThreshold"] as const)
    : (["encoder", "keepDays", "keepMb"] as const);
  const stray = strays.find((name) => flags[name] !== undefined);
  if (stray)
    throw new InputError(
      `${option(stray)} ${isLearning ? "would change the models that --learn has tested" : "is for --learn"}. Leave it out.`,
    );
  if (isLearning && models.length > 0)
    throw new InputError("--learn serves the models that it trains. Leave out the others.");
}

export async function serveCommand(models: string[], flags: ServeFlags): Promise<void> {
  checkAddress(flags.host, flags.port);
  wholeNumber("--workers", flags.workers, 1, MAX_WORKERS);
  checkLearning(models, flags);
  // Output that has nowhere to go must not stop the answers.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});
  const paths = models.length > 0 || (flags.upstream ?? flags.learn) !== undefined ? models : [DEFAULT_MODEL];
  const metrics = new Metrics();
  if (cluster.isWorker && flags.workers > 1)
    return runWorker(metrics, (shared) => start(paths, flags, metrics, shared));

  const log = flags.log === undefined || flags.upstream === undefined ? undefined : await LogFile.open(flags.log);
  const tell = withoutRepeats(NEWS_QUIET_MS, note);
  const warn = withoutRepeats(WARNING_QUIET_MS, (message) => note(`warning: ${message}`));
  const learner =
    flags.learn === undefined
      ? undefined
      : await startLearner(flags.learn, { ...flags, onNews: tell, onWarning: warn });
  const owner = learningOf(learner?.engines) as FolderOwner | undefined;
  if (owner) owner.hasUpstream = flags.upstream !== undefined;
  const shared: Shared = {
    ...(owner && servicesOf(owner)),
    log: async (line) => void (await Promise.all([log?.append(line), learner?.onLog(line)])),
    report: () => metrics.text(),
    tell,
    warn,
  };
  const starting =
    flags.workers > 1 ? startWorkers(flags.workers, metrics, shared) : start(paths, flags, metrics, shared, learner);
  const started = await starting.catch(async (error) => {
    await learner?.close();
    throw error;
  });
  const signalled = nextStopSignal();
  announce(started, flags);
  await signalled;

  const finished = await Promise.race([
    started
      .stop()
      .then(() => Promise.all([log?.flush(), learner?.close()]))
      .then(() => true),
    sleep((timeoutOf(flags) ?? DEFAULT_TIMEOUT_MS) + STOP_SLACK_MS, false),
  ]);
  if (!finished) note("warning: some requests or lines of the log had not ended, and were cut off.");
  note(summary(metrics, started));
  process.exit(0);
}
