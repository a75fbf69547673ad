// What a visitor can do with a finished model.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { fileSize, stemOf } from "../format.js";
import { DownloadButton } from "../parts/controls.js";
import { AnswerFile } from "./answer-file.js";
import { AskForm } from "./ask-form.js";
import { bytesFor, idOf, type TableModel, targetText, trainedTarget, useRetargeted } from "./model.js";
import { Report } from "./report.js";
import { Target } from "./target.js";

interface ResultProps {
  model: TableModel;
  target: number;
  onTarget(target: number): void;
}

/** A model of another table than the open one is `compact`: it can still be downloaded, and keeps out of the way. */
export function Result({ model, target, onTarget, compact }: ResultProps & { compact: boolean }): JSX.Element {
  const file = useRetargeted(model, target);
  // The form goes on answering while a file is written.
  const latest = useRef({ model, engine: model.engine });
  if (file || latest.current.model !== model) latest.current = { model, engine: (file ?? model).engine };
  const name = `${stemOf(model.table.source.file.name)}.gguf`;
  return (
    <>
      {!compact && <Target model={model} target={target} onTarget={onTarget} />}
      <section aria-label="Ask the model" hidden={compact}>
        <h2>Try it</h2>
        <AskForm
          key={model.table.key}
          engine={latest.current.engine}
          table={model.table}
          isTags={model.plan.options.multi !== undefined}
        />
      </section>
      <section class="drop-zone" aria-label="The model's file">
        <AnswerFile id={idOf(model)} bytes={async () => file?.bytes ?? bytesFor(model, target)}>
          <DownloadButton bytes={file?.bytes} name={name} saves={idOf(model)} primary>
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
