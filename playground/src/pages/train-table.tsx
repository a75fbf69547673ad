import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Inferred } from "skycmd/train";
import { type Example, sourceOf } from "../examples.js";
import { counted } from "../format.js";
import { useKept } from "../kept.js";
import { Notice } from "../parts/controls.js";
import { TABLE_PAGE } from "../route.js";
import { EncoderField, useEncoder } from "../table/encoder.js";
import { ExampleCard } from "../table/example-card.js";
import { FileBar } from "../table/file-bar.js";
import { LabellingDesk } from "../table/labelling.js";
import { DEFAULT_TARGET, idOf, type TableModel, verdictOn } from "../table/model.js";
import { RequestsCard } from "../table/requests-card.js";
import { FullReport, Result } from "../table/result.js";
import { holdsUndone, labelColumn, planOf, type Setup, stampOf, type Table } from "../table/setup.js";
import { SetupCard } from "../table/setup-card.js";
import { loadSetup } from "../table/storage.js";
import { TrainingDesk } from "../table/training.js";
import { useTable } from "../table/use-table.js";
import { setUnsaved } from "../unsaved.js";

/** Says what the model is for, because it stays until another one is trained. */
function Status({ model, target, isStale }: { model: TableModel; target: number; isStale: boolean }): JSX.Element {
  const { table, summary } = model;
  const label = table.isRequests ? Object.keys(summary.questions).slice(0, 8).join(", ") : model.label;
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

/** The tab's models, and the one to show: that of the open table and its column, or else the nearest to that. */
function useModels(opened?: { table: Table; setup: Setup }) {
  const [all, setAll] = useKept<TableModel[]>("table models", []);
  const isOfOpened = ({ table }: TableModel): boolean => table.key === opened?.table.key;
  // A model that holds a label which was taken back is withdrawn.
  const models = all.filter((own) => !(isOfOpened(own) && holdsUndone(own.plan.labels, opened?.setup.labelling)));
  useLayoutEffect(() => {
    if (models.length < all.length) setAll(models);
  });
  const ofOpened = models.filter(isOfOpened);
  const model =
    ofOpened.find(({ label }) => opened && label === labelColumn(opened.setup)) ??
    ofOpened.at(-1) ??
    models.findLast(({ table }) => !table.source.example);
  const add = (made: TableModel): void => {
    // A round's model is made again from the saved labels, and an example's from its file.
    setUnsaved(idOf(made), !made.plan.labels && !made.table.source.example);
    setAll((before) => [...before.filter((own) => idOf(own) !== idOf(made)), made]);
  };
  return { all, model, add };
}

export function TrainTable({ example }: { example?: Example }): JSX.Element {
  const file = useTable();
  const { change } = file;
  // The table that was open before must not show under an example's title.
  const opened = !example || file.opened?.table.source.example?.name === example.name ? file.opened : undefined;
  useLayoutEffect(() => {
    if (example && !opened) file.open(sourceOf(example));
  }, []);
  const open: typeof file.open = (source, sheets) => {
    if (example && !("example" in source && source.example?.name === example.name)) location.assign(TABLE_PAGE);
    return file.open(source, sheets);
  };
  const { all, model, add } = useModels(opened);
  const compact = model?.table.key !== opened?.table.key;
  const target = (model && compact ? loadSetup(model.table.key) : opened?.setup)?.target ?? DEFAULT_TARGET;
  const encoderState = useEncoder(opened?.setup.encoder ?? "");
  const { encoder } = encoderState;
  const plan = opened && planOf(opened.table, opened.setup);
  const stamp = opened && plan ? stampOf(opened.table, plan, encoder?.name) : "";
  const isTrained = model?.stamp === stamp;
  const status = model && <Status model={model} target={target} isStale={!isTrained} />;
  const result = model && (
    <Result
      model={model}
      target={target}
      onTarget={(own) => change({ target: own })}
      compact={compact}
      isExample={Boolean(example && opened?.setup.label)}
    />
  );
  const described = model && (
    <>
      <section aria-label="Model">{status}</section>
      {result}
    </>
  );

  const fileBar = <FileBar {...file} open={open} models={all} />;
  const withExample = (state: JSX.Element): JSX.Element => (
    <>
      {example && (
        <ExampleCard example={example} target={target} model={compact ? undefined : model}>
          {state}
        </ExampleCard>
      )}
      {opened && fileBar}
    </>
  );

  function desk(): JSX.Element | undefined {
    if (example && !opened)
      return withExample(
        file.reading.fault ? <Notice>{file.reading.fault}</Notice> : <p class="hint">Loading the example…</p>,
      );
    if (!opened || !plan) return described && <div class="card panel">{described}</div>;
    const { table, setup } = opened;
    const training = { ...plan, targetAccuracy: setup.target ?? DEFAULT_TARGET, encoder: encoder?.bytes };
    const shared = { table, training, stamp, onModel: add };
    // Training knows more of the columns than a first look does: it leaves out those that do not help.
    const Card = table.isRequests ? RequestsCard : SetupCard;
    // Nothing is known of requests before they are trained on.
    const known = isTrained || (table.isRequests && !compact) ? model?.summary : undefined;
    const setupCard = (
      fault: string,
      attempt = 0,
      inferred?: Inferred & { warnings: string[] },
      said = "",
    ): JSX.Element => (
      <Card
        {...{ table, setup, change, fault, attempt }}
        inferred={known?.inferred ?? inferred}
        said={[said, isTrained ? model.summary.split_reason : ""]}
        warnings={(table.isRequests ? known : inferred)?.warnings ?? []}
      >
        <EncoderField
          name={setup.encoder}
          comparesTexts={Boolean(
            setup.compare?.length || (known?.inferred ?? inferred)?.compared?.some(({ kind }) => kind === "text"),
          )}
          onName={(name) => change({ encoder: name })}
          {...encoderState}
        />
      </Card>
    );
    return !setup.label && setup.labelling ? (
      <LabellingDesk key={table.key} {...shared} {...{ change, setupCard }} labelling={setup.labelling}>
        {described}
      </LabellingDesk>
    ) : (
      <TrainingDesk
        key={table.key}
        {...shared}
        {...{ setup, isTrained, setupCard, status }}
        lead={example && withExample}
        onReturn={() => file.reopen(table)}
      >
        {result}
      </TrainingDesk>
    );
  }

  return (
    <>
      {(!example || (opened?.setup.labelling && !opened.setup.label)) && fileBar}
      {desk()}
      {model && !compact && <FullReport model={model} target={target} />}
    </>
  );
}
