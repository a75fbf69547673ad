// The table page for a file that has its labels.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Inferred } from "skycmd/train";
import { useKept } from "../kept.js";
import { Notice, ProgressBar } from "../parts/controls.js";
import { TrainButton } from "../parts/train-button.js";
import { TABLE_PAGE } from "../route.js";
import { type ResultOf, runJob } from "../work/run-job.js";
import type { Training } from "../work/table-jobs.js";
import { useTask } from "../work/task.js";
import { type TableModel, withEngine } from "./model.js";
import { type Setup, stampOf, type Table } from "./setup.js";

interface TrainingDeskProps {
  table: Table;
  setup: Setup;
  training: Training;
  stamp: string;
  /** Whether there is a model for just these settings. */
  isTrained: boolean;
  onModel(model: TableModel): void;
  /** Opens this table again, if another has taken its place. */
  onReturn(): void;
  setupCard(fault: string, attempt: number, inferred?: Inferred & { warnings: string[] }, said?: string): JSX.Element;
  /** What stands above the desk, given the state of the training. An example's starts by itself. */
  lead?(state: JSX.Element): JSX.Element;
  /** What to say of the newest model beside the button, and the model itself. */
  status: ComponentChildren;
  children: ComponentChildren;
}

export function TrainingDesk(props: TrainingDeskProps): JSX.Element {
  const { table, setup, training, stamp, isTrained, onModel, onReturn, setupCard, lead, status, children } = props;
  const { label } = setup;
  const [inferring, task] = [useTask(), useTask(`training:${table.key}`)];
  const [tried, setTried] = useKept(`tried:${table.key}`, "");
  const [found, setFound] = useState<{ label: string; inferred: ResultOf<"inferTable"> }>();
  const [attempt, setAttempt] = useState(0);
  const [seconds, setSeconds] = useState<number>();
  const top = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (seconds !== undefined) top.current?.scrollIntoView({ block: "nearest" });
  }, [seconds]);
  const { encoder: _, ...plan } = training;
  useEffect(() => {
    if (!label || table.isRequests) return inferring.cancel();
    inferring.run("reading the columns", async (signal) => {
      try {
        setFound({ label, inferred: await runJob("inferTable", plan, signal) });
      } catch (error) {
        if (!signal.aborted) setFound(undefined);
        throw error;
      }
    });
  }, [stampOf(table, plan)]);
  // A fault is about the settings that it arose with.
  const fault = tried === stamp ? task.fault : "";

  const train = (isAsked = true): Promise<void> =>
    task.run(
      "starting",
      async (signal, onProgress) => {
        setTried(stamp);
        if (setup.encoder && !training.encoder)
          throw new Error("The encoder has not been downloaded. Press its Download button, or set “Encoder” to None.");
        const trained = await runJob("trainTable", training, signal, onProgress).catch((error) => {
          if (!signal.aborted) setAttempt(attempt + 1);
          throw error;
        });
        const model = await withEngine({ ...trained, table, plan, label, stamp });
        signal.throwIfAborted();
        onModel(model);
        if (isAsked) setSeconds(model.summary.seconds);
      },
      { title: `Training on ${table.source.file.name}`, href: TABLE_PAGE, onReturn },
    );
  useEffect(() => {
    if (lead && label && !isTrained && !task.progress && !tried) train(false);
  }, []);
  const promise = table.isRequests
    ? "A model learns to answer these questions as they were answered."
    : `A model learns to predict “${label}” from the ticked columns.`;
  const hint = isTrained ? seconds !== undefined && `Trained in ${seconds.toFixed(1)} s.` : promise;
  const isSameFault = inferring.progress !== undefined || fault === inferring.fault;
  const state = task.progress ? (
    <ProgressBar {...task.progress} stage={`training on ${table.source.file.name}, in this tab`} />
  ) : (
    <p class="hint">{tried && "There is no model yet. Press “Start training” below."}</p>
  );
  const desk = (
    <div class="desk">
      <div class="first">
        {setupCard(inferring.fault, attempt, found?.label === label ? found.inferred : undefined, fault)}
      </div>
      <div class={label && !status && !fault ? "card panel beside pinned" : "card panel beside"}>
        <section class="start" aria-label="Training" ref={top}>
          {label ? (
            <div class="row status">
              <TrainButton
                isRunning={Boolean(task.progress)}
                hasResult={isTrained}
                large
                onTrain={() => train()}
                onCancel={task.cancel}
              />
              {task.progress ? (
                <ProgressBar {...task.progress} />
              ) : (
                <p class="hint" role="status">
                  {task.isCancelled ? "Cancelled." : hint}
                </p>
              )}
            </div>
          ) : (
            <p class="hint">
              A model learns from rows that have the right answer, which is called their label. Name the options, and
              the page offers you the rows that are most worth labelling. Each takes one key.
            </p>
          )}
          <Notice>{!isSameFault && fault}</Notice>
          {status}
        </section>
        {children}
      </div>
    </div>
  );
  return (
    <>
      {lead?.(state)}
      {desk}
    </>
  );
}
