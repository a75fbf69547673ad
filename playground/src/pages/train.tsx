import type { JSX } from "preact";
import { link, TABLE_PAGE } from "../route.js";
import { TrainPilot } from "./train-pilot.js";
import { TrainTable } from "./train-table.js";

export function Train({ query }: { query: URLSearchParams }): JSX.Element {
  const onTable = query.get("on") === "table";
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{onTable ? "Train on your table" : "Train a pilot"}</h1>
          <p>
            {onTable
              ? "A model learns to fill in one column from the others. Your file is never uploaded."
              : "A new model learns a game by copying the oracle, a program that already plays it well."}
          </p>
        </div>
        <nav class="segments" aria-label="What to train">
          <a href={link("train")} aria-current={onTable ? undefined : "page"}>
            A pilot
          </a>
          <a href={TABLE_PAGE} aria-current={onTable ? "page" : undefined}>
            Your table
          </a>
        </nav>
      </div>
      {onTable ? <TrainTable /> : <TrainPilot />}
    </>
  );
}
