import type { JSX } from "preact";
import type { Inferred } from "skycmd/train";
import { counted } from "../format.js";
import { useKept } from "../kept.js";
import { Notice } from "../parts/controls.js";
import { EncoderField, useEncoder } from "../table/encoder.js";
import { FileBar } from "../table/file-bar.js";
import { LabellingDesk } from "../table/labelling.js";
import { DEFAULT_TARGET, type TableModel, verdictOn } from "../table/model.js";
import { FullReport, Result } from "../table/result.js";
import { planOf, stampOf } from "../table/setup.js";
import { SetupCard } from "../table/setup-card.js";
import { TrainingDesk } from "../table/training.js";
import { useTable } from "../table/use-table.js";

/** Says what the model is for, because it stays until another one is trained. */
function Status({ model, target, isStale }: { model: TableModel; target: number; isStale: boolean }): JSX.Element {
  const { label, table, summary } = model;
  return (
    <>
      <p class="trained" role="status">
        This model predicts “<bdi>{label}</bdi>”. It learned from {counted(summary.trained_rows, "row")} of{" "}
        <bdi>{table.source.file.name}</bdi>.
      </p>
      <Notice calm>
        {isStale ? "The file or the settings have changed since this model was trained." : verdictOn(model, target)}
      </Notice>
    </>
  );
}

export function TrainTable(): JSX.Element {
  const file = useTable();
  const { opened, change } = file;
  const [model, setModel] = useKept<TableModel | undefined>("table model", undefined);
  const [target, setTarget] = useKept("target", DEFAULT_TARGET);
  const encoderState = useEncoder(opened?.setup.encoder ?? "");
  const { encoder } = encoderState;
  const plan = opened && planOf(opened.table, opened.setup);
  const stamp = opened && plan ? stampOf(opened.table, plan, encoder?.name) : "";
  const isTrained = model?.stamp === stamp;
  const status = model && <Status model={model} target={target} isStale={!isTrained} />;
  const brief = model?.table.key !== opened?.table.key;
  const result = model && <Result model={model} target={target} onTarget={setTarget} brief={brief} />;
  const described = model && (
    <>
      <section aria-label="Model">{status}</section>
      {result}
    </>
  );

  function desk(): JSX.Element | undefined {
    if (!opened || !plan) return described && <div class="card panel">{described}</div>;
    const { table, setup } = opened;
    const training = { ...plan, targetAccuracy: target, encoder: encoder?.bytes };
    const shared = { table, training, stamp, onModel: setModel };
    // Training knows more of the columns than a first look does: it leaves out those that do not help.
    const setupCard = (fault: string, attempt = 0, inferred?: Inferred & { warnings: string[] }): JSX.Element => (
      <SetupCard
        {...{ table, setup, change, fault, attempt }}
        inferred={isTrained ? model.summary.inferred : inferred}
        warnings={inferred?.warnings ?? []}
      >
        <EncoderField name={setup.encoder} onName={(name) => change({ encoder: name })} {...encoderState} />
      </SetupCard>
    );
    return !setup.label && setup.labelling ? (
      <LabellingDesk
        key={table.key}
        {...shared}
        {...{ change, setupCard }}
        labelling={setup.labelling}
        isSaved={file.isSaved}
      >
        {described}
      </LabellingDesk>
    ) : (
      <TrainingDesk key={table.key} {...shared} {...{ setup, isTrained, setupCard, status }}>
        {result}
      </TrainingDesk>
    );
  }

  return (
    <>
      <FileBar {...file} />
      {desk()}
      {model && !brief && <FullReport model={model} target={target} />}
    </>
  );
}
