// What a visitor can do with a finished model.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { asksFor, CONTROLS } from "../control-names.js";
import { fileSize, stemOf } from "../format.js";
import { DownloadButton, FileButton, Menu, Notice } from "../parts/controls.js";
import { runJob, useTask } from "../work/run-job.js";
import { AskForm } from "./ask-form.js";
import { ENCODINGS } from "./file-bar.js";
import { type TableModel, targetText, trainedTarget, useRetargeted } from "./model.js";
import { Report } from "./report.js";
import { saveCsv } from "./save-csv.js";
import { SettingFields, useSettingNames } from "./settings.js";
import type { Settings, Source } from "./setup.js";
import { Target } from "./target.js";

/** Gives a file back as CSV, with the model's answer to each row. */
function AnswerFile({ bytes, children }: { bytes?: Uint8Array; children: JSX.Element }): JSX.Element {
  const task = useTask();
  const [job, setJob] = useState<{ source: Source; settings: Settings }>();
  const [outcome, setOutcome] = useState("");
  const { asked } = useSettingNames(task.fault, false);
  const answer = (source: Source, settings: Settings): Promise<void> =>
    task.run("answering", async (signal) => {
      setJob({ source, settings });
      setOutcome("");
      if (!bytes) throw new Error("The model is still being written for the new target. Pick the file again.");
      const { text, warnings } = await runJob("writeTable", { source, model: bytes, settings }, signal);
      const name = `${stemOf(source.file.name)}-answers.csv`;
      saveCsv(name, text);
      setOutcome([`Downloaded ${name}. Act only on the rows where the model does not abstain.`, ...warnings].join(" "));
    });
  return (
    <>
      <div class="row">
        {children}
        <FileButton takesDrops={false} onFile={(file) => answer({ file, encoding: ENCODINGS[0] }, {})}>
          Answer a file
        </FileButton>
      </div>
      {(task.progress || outcome) && (
        <p class="hint" role="status">
          {outcome || "Answering the rows…"}
        </p>
      )}
      <Notice>{task.fault}</Notice>
      {job && asksFor(task.fault, "encoding") && (
        <Menu
          label={CONTROLS.encoding}
          value={job.source.encoding}
          options={ENCODINGS.map((name) => [name, name])}
          onPick={(encoding) => answer({ ...job.source, encoding }, job.settings)}
        />
      )}
      {job && task.fault && (
        <SettingFields names={asked} settings={job.settings} onChange={(own) => answer(job.source, own)} />
      )}
    </>
  );
}

interface ResultProps {
  model: TableModel;
  target: number;
  onTarget(target: number): void;
}

/** A model of another table than the open one is `brief`: it can still be downloaded, and keeps out of the way. */
export function Result({ model, target, onTarget, brief }: ResultProps & { brief: boolean }): JSX.Element {
  const file = useRetargeted(model, target);
  // The form goes on answering while a file is written.
  const latest = useRef({ model, engine: model.engine });
  if (file || latest.current.model !== model) latest.current = { model, engine: (file ?? model).engine };
  const name = `${stemOf(model.table.source.file.name)}.gguf`;
  return (
    <>
      {!brief && <Target model={model} target={target} onTarget={onTarget} />}
      <section aria-label="Ask the model" hidden={brief}>
        <h2>Try it</h2>
        <AskForm
          key={model.table.key}
          engine={latest.current.engine}
          table={model.table}
          isTags={model.plan.options.multi !== undefined}
        />
      </section>
      <section aria-label="The model's file">
        <AnswerFile bytes={file?.bytes}>
          <DownloadButton bytes={file?.bytes} name={name} primary>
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
