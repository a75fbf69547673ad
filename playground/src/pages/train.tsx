import type { JSX } from "preact";
import { EXAMPLES, exampleLink, exampleNamed } from "../examples.js";
import { link, TABLE_PAGE } from "../route.js";
import { TrainPilot } from "./train-pilot.js";
import { TrainTable } from "./train-table.js";

const PILOT = {
  href: link("train"),
  tab: "A pilot",
  title: "Train a pilot",
  text: "A new model learns a game by copying the oracle, a program that already plays it well.",
};
const TABLE = {
  href: TABLE_PAGE,
  tab: "Your table",
  title: "Train on your table",
  text: "A model learns to fill in one column from the others. Your file is never uploaded.",
};

export function Train({ query }: { query: URLSearchParams }): JSX.Element {
  const onTable = query.get("on") === "table";
  const example = onTable ? exampleNamed(query.get("example")) : undefined;
  const shown = example ?? (onTable ? TABLE : PILOT);
  const tabs = example ? EXAMPLES.map((own) => ({ ...own, href: exampleLink(own.name) })) : [PILOT, TABLE];
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{shown.title}</h1>
          <p>{shown.text}</p>
        </div>
        <nav class="segments" aria-label={example ? "Examples" : "What to train"}>
          {tabs.map(({ href, tab }) => (
            <a key={tab} href={href} aria-current={tab === shown.tab ? "page" : undefined}>
              {tab}
            </a>
          ))}
        </nav>
      </div>
      {onTable ? <TrainTable example={example} /> : <TrainPilot />}
    </>
  );
}
