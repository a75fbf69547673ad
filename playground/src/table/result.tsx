// What a visitor can do with a finished model.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { fileSize, stemOf } from "../format.js";
import { DownloadButton } from "../parts/controls.js";
import { AnswerFile } from "./answer-file.js";
import { AskForm } from "./ask-form.js";
import { offeredBy, useDraft } from "./draft.js";
import { bytesFor, idOf, type TableModel, targetText, trainedTarget, useRetargeted } from "./model.js";
import { Report } from "./report.js";
import { Target } from "./target.js";

interface ResultProps {
  model: TableModel;
  target: number;
  onTarget(target: number): void;
}

interface Layout {
  /** A model of another table than the open one can still be downloaded, and keeps out of the way. */
  compact: boolean;
  /** An example has "Try it" at the top of the page. */
  isExample: boolean;
}

export function Result({ model, target, onTarget, compact, isExample }: ResultProps & Layout): JSX.Element {
  const { bytes, engine } = useRetargeted(model, target);
  const [draft] = useDraft(model.table);
  const open = useMemo(() => model.engine.info().questions.filter((own) => own.open), [model]);
  const offer =
    open.length === 1 ? { column: model.plan.offered?.column, options: offeredBy(draft, open[0]) } : undefined;
  const name = `${stemOf(model.table.source.file.name)}.gguf`;
  return (
    <>
      {!compact && <Target model={model} target={target} onTarget={onTarget} />}
      {!compact && !isExample && (
        <section aria-label="Ask the model">
          <h2>Try it</h2>
          <AskForm model={model} engine={engine} />
        </section>
      )}
      <section class="drop-zone" aria-label="The model's file">
        <AnswerFile id={idOf(model)} offer={offer} bytes={async () => bytes ?? bytesFor(model, target)}>
          <DownloadButton bytes={bytes} name={name} saves={idOf(model)} primary>
            Download the model
          </DownloadButton>
        </AnswerFile>
        <p class="hint">
          The model is one file of {fileSize(model.bytes.length)}, which the skycmd library and command line can load.
        </p>
      </section>
    </>
  );
}

export function FullReport({ model, target }: Omit<ResultProps, "onTarget">): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const trained = trainedTarget(model);
  return (
    <details class="card padded" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Full report: each label's figures, and the rows that may be mislabelled</summary>
      {target !== trained && (
        <p class="hint">It is for a target accuracy of {targetText(trained)}. Train again to renew it.</p>
      )}
      {isOpen && <Report html={model.report} />}
    </details>
  );
}
