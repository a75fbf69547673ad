import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { exampleLink } from "../examples.js";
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

const [TRY, GUIDE] = ["Try it", "Guide"];
const JOBS = [
  ["Classify", "Sort messages or rows as your old ones were sorted.", exampleLink("classify"), TRY],
  ["Route", "Pick among tools that change with each request.", exampleLink("route"), TRY],
  ["Match and rank", "Tell if two records are one, or order search results.", exampleLink("match"), TRY],
  [
    "Replace a paid model",
    "A server learns from its answers, and takes over.",
    link("docs/replace-a-paid-model"),
    GUIDE,
  ],
  ["Copy a controller", "Turn a slow program that plays well into a fast one.", link("train"), TRY],
  ["Check a flight", "Test a drone's mission against your limits.", link("docs/check-a-flight"), GUIDE],
];

const DOORS = [
  [link("play"), "Watch it play", "See what a model reads and answers, tick by tick, in four games."],
  [
    link("play", { game: "rescue", pilot: "human" }),
    "Take the controls",
    "Fly a drone yourself, and see plain code overrule a bad move.",
  ],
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
          <p>They learn from your examples in seconds, run in Node or a browser, and say when they are unsure.</p>
          <nav class="jobs" aria-label="Jobs">
            {JOBS.map(([title, text, href, action]) => (
              <a key={href} class="card" href={href} data-tries={action === TRY}>
                <h2>{title}</h2>
                <p>{text}</p>
                <span>
                  {action}
                  <Icon name="next" />
                </span>
              </a>
            ))}
          </nav>
          <p class="hint">
            Have rows of your own? <a href={TABLE_PAGE}>Train on your table</a>, with or without labels. Nothing is
            uploaded.
          </p>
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
      <div class="shell">
        <p class="hint">
          There is a command line too. Run this in a checkout after <code>npm ci</code>, or{" "}
          <a href={link("docs")}>read the docs</a>.
        </p>
        <Command text="npx skycmd train examples/tickets.csv --label team --out router.gguf" />
      </div>
    </>
  );
}
