import type { JSX } from "preact";
import { asksFor, CONTROLS } from "../control-names.js";
import { sentence, stemOf } from "../format.js";
import { useKept } from "../kept.js";
import { FileButton, Menu, Notice } from "../parts/controls.js";
import { TABLE_PAGE } from "../route.js";
import type { Offer } from "../work/open-choice.js";
import { runJob } from "../work/run-job.js";
import { useTask } from "../work/task.js";
import { saveCsv } from "./save-csv.js";
import { ENCODINGS, EncodingMenu, HeaderBox, OF_CELLS, SettingFields, useSettingNames } from "./settings.js";
import type { Settings, Source } from "./setup.js";

interface Job {
  source: Source;
  settings: Settings;
  sheets: string[];
  outcome?: string;
  /** Set where the first row may have been taken for what it is not. */
  header?: boolean;
}

interface AnswerFileProps {
  /** Tells one table's model from another's. */
  id: string;
  bytes(): Promise<Uint8Array>;
  offer?: Offer;
  children: JSX.Element;
}

/** Gives a file back as CSV, with the model's answer to each row. */
export function AnswerFile({ id, bytes, offer, children }: AnswerFileProps): JSX.Element {
  const task = useTask(`answering:${id}`);
  const [job, setJob] = useKept<Job | undefined>(`answering:${id}`, undefined);
  const { asked } = useSettingNames(task.fault, OF_CELLS);
  const answer = ({ source, settings, sheets }: Job): Promise<void> =>
    task.run(
      "answering",
      async (signal) => {
        setJob({ source, settings, sheets, header: source.header });
        const written = await runJob("answerTable", { source, model: await bytes(), settings, offer }, signal);
        const name = `${[stemOf(source.file.name), source.sheet ?? []].flat().join("-")}-answers.csv`;
        let outcome = `${source.file.name} has ${written.sheets.length} sheets. Choose the one to answer.`;
        if (written.text !== undefined) {
          saveCsv(name, written.text);
          outcome = `Downloaded ${name}. Act only on the rows where the model does not abstain.`;
        }
        setJob({
          source,
          settings,
          sheets: written.sheets,
          header: source.header ?? (written.warnings.length > 0 ? written.header : undefined),
          outcome: [outcome, ...(written.note ? [written.note] : []), ...written.warnings.map(sentence)].join(" "),
        });
      },
      { title: `Answering ${source.file.name}`, href: TABLE_PAGE },
    );
  return (
    <>
      <div class="row">
        {children}
        <FileButton
          dropText="Drop it here to have its rows answered"
          onFile={(file) => answer({ source: { file, encoding: ENCODINGS[0] }, settings: {}, sheets: [] })}
        >
          Answer a file
        </FileButton>
      </div>
      {(task.progress || job?.outcome) && (
        <p class="hint" role="status">
          {job?.outcome ?? "Answering the rows…"}
        </p>
      )}
      {job && job.sheets.length > 1 && (
        <Menu
          label={`${CONTROLS.sheet} to answer`}
          value={job.source.sheet ?? ""}
          options={[["", "Choose one"], ...job.sheets.map((name) => [name, name] as const)]}
          onPick={(sheet) =>
            answer({ ...job, source: { ...job.source, sheet: sheet || undefined, header: undefined } })
          }
        />
      )}
      {job?.header !== undefined && (
        <HeaderBox value={job.header} onPick={(header) => answer({ ...job, source: { ...job.source, header } })} />
      )}
      <Notice>{task.fault}</Notice>
      {job && asksFor(task.fault, "encoding") && (
        <EncodingMenu
          value={job.source.encoding}
          onPick={(encoding) => answer({ ...job, source: { ...job.source, encoding } })}
        />
      )}
      {job && task.fault && (
        <SettingFields names={asked} settings={job.settings} onChange={(settings) => answer({ ...job, settings })} />
      )}
    </>
  );
}
