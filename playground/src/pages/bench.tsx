import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { FRAME_MICROS } from "../flight/pace.js";
import { count, figure, fileSize, messageOf, percent } from "../format.js";
import { readManifest } from "../models.js";
import { Notice, Scroll, ToggleButton } from "../parts/controls.js";
import { Icon } from "../parts/icon.js";
import type { Timed } from "../work/jobs.js";
import { runJob } from "../work/run-job.js";
import { useTask } from "../work/task.js";

interface Row {
  model: string;
  game: string;
  file: string;
  timed?: Timed;
  fault?: string;
}

const DECADES = ["1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms"];
const MARKS = [
  [FRAME_MICROS / 100, "1% of a frame"],
  [FRAME_MICROS, "a 60 Hz frame"],
] as const;
const COLUMNS = ["Median µs", "Range µs", "Of a frame", "Decisions a second", "Timed", "Parameters", "File"];

/** Along the chart's logarithmic axis. */
const offsetOf = (micros: number): string =>
  percent(Math.min(1, Math.max(0.005, Math.log10(micros) / (DECADES.length - 1))), 2);

function Chart({ rows }: { rows: Row[] }): JSX.Element {
  const models = [...new Set(rows.map(({ model }) => model))];
  return (
    <figure class="card padded chart">
      <figcaption>
        Time for one decision <small>logarithmic; shorter is faster</small>
      </figcaption>
      <div class="plot">
        <div class="rules" aria-hidden="true">
          {DECADES.map((label, power) => (
            <span key={label} style={{ left: percent(power / (DECADES.length - 1)) }} data-label={label} />
          ))}
          {MARKS.map(([micros, label]) => (
            <span key={label} class="mark" style={{ left: offsetOf(micros) }} data-label={label} />
          ))}
        </div>
        {models.map((name, index) => (
          <section key={name} aria-label={name} data-series={index % 3}>
            <h2>{name}</h2>
            {rows
              .filter(({ model }) => model === name)
              .map(({ game, timed, fault }) => (
                <p key={game}>
                  <span>{game}</span>
                  <span class="lane">
                    <span style={{ width: timed ? offsetOf(timed.median) : 0 }} />
                    <b>{timed ? `${figure(timed.median)} µs` : fault && "failed"}</b>
                  </span>
                </p>
              ))}
          </section>
        ))}
      </div>
    </figure>
  );
}

const cellsOf = ({ median, fastest, slowest, decisions, params, bytes }: Timed): string[] => [
  figure(median),
  `${figure(fastest)} to ${figure(slowest)}`,
  percent(median / FRAME_MICROS, 2),
  count(1e6 / median),
  count(decisions),
  count(params),
  fileSize(bytes),
];

export function Bench(): JSX.Element {
  const [rows, setRows] = useState<Row[]>([]);
  const task = useTask();
  const { fault, cancel: stop } = task;
  const running = Boolean(task.progress);

  const run = (): Promise<void> =>
    task.run("timing", async (signal) => {
      const { models } = await readManifest();
      const planned = models.flatMap(({ name, file, games }) =>
        games.map((game): Row => ({ model: name, game, file })),
      );
      setRows([...planned]);
      for (const row of planned) {
        try {
          // A download that hangs takes half a minute to give up, so it is not tried for each game.
          const failed = planned.find(({ file, fault }) => file === row.file && fault?.includes("download"));
          if (failed) throw new Error(failed.fault);
          row.timed = await runJob("time", { url: new URL(row.file, location.href).href, game: row.game }, signal);
        } catch (error) {
          if (signal.aborted) return;
          row.fault = messageOf(error);
        }
        setRows([...planned]);
      }
    });
  useLayoutEffect(() => void run(), []);

  const [timed, failed] = [rows.filter((row) => row.timed).length, rows.filter((row) => row.fault).length];
  const tally = running ? `Timing ${timed + failed + 1} of ${rows.length || "…"}` : `Timed ${timed} of ${rows.length}`;
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Bench</h1>
          <p>
            How long each of the included models takes to decide in this browser, with the game's own step counted in.
          </p>
        </div>
        <div class="row">
          <span class="hint" role="status">
            {failed > 0 ? `${tally}; ${failed} failed` : tally}
          </span>
          <ToggleButton primary={!running} onClick={running ? stop : run}>
            <Icon name={running ? "pause" : "restart"} />
            {running ? "Stop" : "Run again"}
          </ToggleButton>
        </div>
      </div>
      {[...new Set([fault, ...rows.map((row) => row.fault)])].map((text) => (
        <Notice key={text}>{text}</Notice>
      ))}
      <Chart rows={rows} />
      <div class="card clipped">
        <Scroll label="Timings">
          <table class="numbers">
            <thead>
              <tr>
                {["Model", "Game", ...COLUMNS].map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(({ model, game, timed }) => (
                <tr key={`${model} ${game}`}>
                  <td>{model}</td>
                  <td>{game}</td>
                  {COLUMNS.map((name, index) => (
                    <td key={name}>{timed ? cellsOf(timed)[index] : "–"}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </Scroll>
      </div>
      <p class="hint">
        A browser's clock is coarser than one decision, so each figure is the median of nine batches of at least 30 ms,
        on one thread. Decisions that run back to back, as here, cost less than one between two drawn frames.
      </p>
    </>
  );
}
