import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Flight } from "../flight/flight.js";
import { useEndlessFlight, useWatched } from "../flight/hooks.js";
import { count, fileSize } from "../format.js";
import { type Choice, useModel } from "../models.js";
import { Command, Notice, Segments } from "../parts/controls.js";
import { ActionBars } from "../parts/decision.js";
import { Icon } from "../parts/icon.js";
import { PauseButton } from "../parts/pause-button.js";
import { StateText } from "../parts/readings.js";
import { Stage } from "../parts/stage.js";
import { link, TABLE_PAGE } from "../route.js";
import { SCENES, sceneNamed } from "../scenes/index.js";

const DOORS = [
  [TABLE_PAGE, "Sort your own rows", "Drop in a spreadsheet, with or without labels. Nothing is uploaded."],
  [
    link("play", { game: "rescue", pilot: "human" }),
    "Take the controls",
    "Fly a drone yourself, and see plain code overrule a bad move.",
  ],
  [link("train"), "Train a pilot", "Watch a new model learn a game in seconds, in this tab."],
  [link("bench"), "Time it here", "Measure how long a decision takes in this browser."],
];

function Live({ flight }: { flight: Flight }): JSX.Element {
  useWatched(flight);
  const micros = flight.pace.micros;
  return (
    <div class="live">
      <div>
        <StateText state={flight.state} meanings={flight.scene.fields} />
        <ActionBars flight={flight} />
      </div>
      <p class="cost">
        <b>
          {micros === null ? "–" : count(micros)} <small>µs</small>
        </b>
        a decision
      </p>
    </div>
  );
}

function Caption({ flight, choice }: { flight: Flight; choice?: Choice }): JSX.Element {
  useWatched(flight);
  if (!choice) return <p class="hint">Loading the model…</p>;
  const info = choice.engine?.info();
  return (
    <p class="hint">
      {choice.model?.name ?? "The oracle"} is {flight.paused ? "paused" : "playing, in this tab"}
      {info && `: ${count(info.n_params)} parameters in ${fileSize(info.file_bytes)}`}.
    </p>
  );
}

export function Home(): JSX.Element {
  const [scene, setScene] = useState(SCENES[0]);
  const choice = useModel(scene);
  const flight = useEndlessFlight(scene, choice && (choice.engine ?? "oracle"), scene.veto.byDefault, 1200);
  return (
    <>
      <Notice>{choice?.notice}</Notice>
      <div class="hero">
        <div class="pitch">
          <h1>
            Tiny models that decide in <em>microseconds</em>
          </h1>
          <p>
            skycmd learns a decision from your examples, such as which team takes a ticket or how a drone should move.
            It trains in seconds on a CPU, runs in Node or a browser, and says when it is unsure.
          </p>
          <div class="row">
            <a class="button primary large" href={TABLE_PAGE}>
              Train on your table
              <Icon name="next" />
            </a>
            <a class="button large" href={link("play", { game: scene.name })}>
              Watch it play
            </a>
          </div>
          <div class="stack">
            <p class="hint">
              There is a command line too. Run this in a checkout after <code>npm ci</code>, or{" "}
              <a href={link("docs")}>read the docs</a>.
            </p>
            <Command text="npx skycmd train examples/tickets.csv --label team --out router.gguf" />
          </div>
        </div>
        <div class="demo">
          <div class="card game">
            <Stage flight={flight} tools={<PauseButton flight={flight} />} />
            <Live flight={flight} />
          </div>
          <div class="caption">
            <Caption flight={flight} choice={choice} />
            <Segments
              label="Game"
              value={scene.name}
              options={SCENES.map(({ name, title }) => [name, title])}
              onPick={(name) => setScene(sceneNamed(name) ?? scene)}
            />
          </div>
        </div>
      </div>
      <div class="doors">
        {DOORS.map(([href, title, text]) => (
          <a key={href} href={href}>
            <h2>
              {title}
              <Icon name="next" />
            </h2>
            <p>{text}</p>
          </a>
        ))}
      </div>
    </>
  );
}
