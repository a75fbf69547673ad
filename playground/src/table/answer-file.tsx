import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { asksFor } from "../control-names.js";
import { stemOf } from "../format.js";
import { FileButton, Notice } from "../parts/controls.js";
import { runJob, useTask } from "../work/run-job.js";
import { saveCsv } from "./save-csv.js";
import { ENCODINGS, EncodingMenu, SettingFields, useSettingNames } from "./settings.js";
import type { Settings, Source } from "./setup.js";

/** Gives a file back as CSV, with the model's answer to each row. */
export function AnswerFile({ bytes, children }: { bytes?: Uint8Array; children: JSX.Element }): JSX.Element {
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
        <EncodingMenu
          value={job.source.encoding}
          onPick={(encoding) => answer({ ...job.source, encoding }, job.settings)}
        />
      )}
      {job && task.fault && (
        <SettingFields names={asked} settings={job.settings} onChange={(own) => answer(job.source, own)} />
      )}
    </>
  );
}
