// The table page for a visitor who gives the labels.
import type { ComponentChildren, JSX } from "preact";
import { counted, stemOf } from "../format.js";
import { Notice, ProgressBar } from "../parts/controls.js";
import { Curve } from "../parts/curve.js";
import { Icon } from "../parts/icon.js";
import { TABLE_PAGE } from "../route.js";
import { setUnsaved } from "../unsaved.js";
import { runJob } from "../work/run-job.js";
import { useTask } from "../work/task.js";
import { LabelList } from "./label-list.js";
import { Labeller } from "./labeller.js";
import { saveCsv } from "./save-csv.js";
import { labelsIn } from "./setup.js";
import { isStored } from "./storage.js";
import { LABELS_A_ROUND, type RoundsProps, useRounds } from "./use-rounds.js";

/** Each with its place in a round's history. Accuracy rises long before the model can promise its target. */
const CURVES = [
  ["Other rows it answers", 1],
  ["Its best guess is right", 2],
] as const;

interface LabellingProps extends RoundsProps {
  /** The card of settings, which shows the fault of a round beside the control that mends it. */
  setupCard(fault: string): JSX.Element;
  /** The newest model. */
  children: ComponentChildren;
}

export function LabellingDesk({ setupCard, children, ...props }: LabellingProps): JSX.Element {
  const { table, labelling, training, change } = props;
  const rounds = useRounds(props);
  const writing = useTask(`writing:${table.key}`);
  const isSaved = isStored(table.key);
  const { progress, fault } = rounds.task;
  const labels = labelsIn(labelling);
  // A round that had more labels than there are now held some that were undone.
  const hasOwnLabels = (table.values[table.columns.indexOf(labelling.column)] ?? []).length > 0;
  const history = labelling.history.filter(([size]) => hasOwnLabels || size <= labels);
  const download = (): Promise<void> =>
    writing.run(
      "writing",
      async (signal) => {
        const text = await runJob("writeLabelled", { source: training.source, labels: training.labels }, signal);
        saveCsv(`${stemOf(table.source.file.name)}-labelled.csv`, text);
        setUnsaved(table.key, false);
      },
      { title: `Writing ${table.source.file.name} with its labels`, href: TABLE_PAGE },
    );
  const forget = (): void => {
    if (labels === 0 || confirm(`Delete the ${counted(labels, "label")} that you gave? This cannot be undone.`))
      change({ labelling: undefined });
  };
  return (
    <div class="desk">
      <div class="first">
        <Labeller labelling={labelling} rounds={rounds} />
        <LabelList labelling={labelling} rounds={rounds} />
      </div>
      <div class="card panel beside">
        <section aria-label="Progress">
          <div class="pair">
            {CURVES.map(([title, figure], series) => (
              <Curve
                key={title}
                {...{ title, series, floor: 0, ceiling: 100, noun: "labels", unit: "%", marks: [], digits: 0 }}
                points={history.map((round) => [round[0], 100 * round[figure]])}
              />
            ))}
          </div>
          <div class="row status">
            {progress ? (
              <ProgressBar {...progress} />
            ) : (
              <p class="hint">
                A model trains after every {LABELS_A_ROUND} labels. It starts to answer once it can meet the target
                accuracy. That often takes over 100 labels, and fewer with an encoder.
              </p>
            )}
          </div>
          <div class="row">
            <button type="button" class="button" onClick={download}>
              <Icon name="download" />
              Download the labelled table
            </button>
            <button type="button" class="button" disabled={Boolean(progress)} onClick={rounds.trainNow}>
              Train now
            </button>
            <button type="button" class="button quiet" onClick={forget}>
              Delete the labels
            </button>
          </div>
          <Notice>{writing.fault}</Notice>
          <Notice>
            {!isSaved && "This browser will not store the labels. Download the labelled table before you leave."}
          </Notice>
          {isSaved && <p class="hint">This browser keeps the table and your labels, so you can come back to them.</p>}
        </section>
        {children}
      </div>
      <div class="second">{setupCard(fault)}</div>
    </div>
  );
}
