import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { prefersCalm } from "../appearance.js";
import { Flight } from "../flight/flight.js";
import { useKeyboard, useWatched } from "../flight/hooks.js";
import { messageOf } from "../format.js";
import { openModelFile, useModel } from "../models.js";
import { FileButton, IconButton, Notice, Segments } from "../parts/controls.js";
import { Curtain } from "../parts/curtain.js";
import { DecisionPanel, ModelPanel } from "../parts/decision.js";
import { Guide } from "../parts/guide.js";
import { Pad } from "../parts/pad.js";
import { PauseButton } from "../parts/pause-button.js";
import { Stage } from "../parts/stage.js";
import { SCENES, sceneNamed } from "../scenes/index.js";
import { linkTo, PILOTS, readSeed, readSettings, type Settings } from "./play-settings.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 16];

function FlightFault({ flight }: { flight: Flight }): JSX.Element {
  useWatched(flight);
  return <Notice>{flight.fault && `The model failed, so the oracle plays: ${flight.fault}`}</Notice>;
}

export function Play({ query }: { query: URLSearchParams }): JSX.Element {
  const [opened] = useState(() => readSettings(query));
  const [settings, setSettings] = useState(opened.settings);
  const [fault, setFault] = useState(opened.faults.join(" "));
  const [speed, setSpeed] = useState(1);
  const [attempt, setAttempt] = useState(0);
  const screen = useRef<HTMLDivElement>(null);
  const seedField = useRef<HTMLInputElement>(null);
  const latest = useRef<Flight | undefined>(undefined);

  const { scene, seed, pilot, vetoOn = scene.veto.byDefault } = settings;
  const choice = useModel(scene, settings.model);
  const flown = pilot === "model" ? choice && (choice.engine ?? "oracle") : pilot;
  const flight = useMemo(() => {
    const made = new Flight(scene, seed);
    // A person's game starts with their first key, so it needs no pause for reduced motion.
    made.paused = latest.current?.paused ?? (query.has("paused") || (prefersCalm() && pilot !== "human"));
    latest.current = made;
    return made;
  }, [scene, seed, attempt]);
  useLayoutEffect(() => {
    flight.speed = speed;
    flight.setVeto(vetoOn);
    flight.setPilot(flown);
  }, [flight, flown, speed, vetoOn]);
  useLayoutEffect(() => {
    const field = seedField.current;
    if (field && readSeed(field.value) !== seed) field.value = String(seed);
  }, [seed]);
  useEffect(() => history.replaceState(null, "", linkTo(settings)), [settings]);

  const focusGame = (): void => {
    screen.current?.focus({ preventScroll: true });
    screen.current?.scrollIntoView({ block: "nearest" });
  };
  const change = (changes: Partial<Settings>): void => {
    setSettings((before) => ({ ...before, ...changes }));
    setFault("");
  };
  /** For a button: the game's keys should work straight after it. */
  const changeAndFly = (changes: Partial<Settings>): void => {
    change(changes);
    if ((changes.pilot ?? pilot) === "human" || flight.snapshot.done) focusGame();
  };
  const restart = (): void => {
    setAttempt((before) => before + 1);
    changeAndFly({});
  };
  const openFile = async (file: File): Promise<void> => {
    try {
      const { name, games } = await openModelFile(file);
      change({ pilot: "model", model: name, ...(!games.includes(scene.name) && { scene: sceneNamed(games[0]) }) });
      setAttempt((before) => before + 1);
    } catch (error) {
      setFault(messageOf(error));
    }
  };
  const next = (): void => changeAndFly({ seed: seed + 1 });
  useKeyboard(flight, { p: () => flight.setPaused(!flight.paused), ".": () => flight.step(), r: restart, n: next });

  const [onlyAction, ...moreActions] = scene.pad.flat();
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{scene.title}</h1>
          <p>{scene.goal}</p>
        </div>
        <Segments
          label="Game"
          value={scene.name}
          options={SCENES.map(({ name, title }) => [name, title])}
          onPick={(name) => {
            const model = choice?.model?.games.includes(name) && !choice.notice ? settings.model : undefined;
            changeAndFly({ scene: sceneNamed(name), model, vetoOn: undefined });
          }}
        />
      </div>
      <Notice>{fault}</Notice>
      <Notice>{pilot === "model" && choice?.notice}</Notice>
      <FlightFault flight={flight} />
      <div class="cockpit">
        <div class="card game">
          <Stage
            flight={flight}
            screenRef={screen}
            tapAction={pilot === "human" && onlyAction && moreActions.length === 0 ? onlyAction : undefined}
          >
            <Curtain flight={flight} onRestart={restart} onNext={next} />
          </Stage>
          {pilot === "human" && <Pad flight={flight} />}
          <div
            class="transport"
            onPointerUp={({ target }) => {
              // Or the space bar would press the same control again, and not reach the game.
              if (pilot === "human" && !(target as Element).closest(".field")) setTimeout(focusGame);
            }}
          >
            <div class="row">
              <PauseButton flight={flight} shortcut="P" />
              <IconButton icon="step" label="Step one tick" shortcut="." onClick={() => flight.step()} />
              <IconButton icon="restart" label="Restart" shortcut="R" onClick={restart} />
            </div>
            <label class="switch" title={scene.veto.promise}>
              <input
                type="checkbox"
                checked={vetoOn}
                onChange={(event) => change({ vetoOn: event.currentTarget.checked })}
              />
              Veto
            </label>
            <label class="field">
              Speed
              <select
                value={speed}
                onChange={({ currentTarget }) => {
                  setSpeed(Number(currentTarget.value));
                  focusGame();
                }}
              >
                {SPEEDS.map((option) => (
                  <option key={option} value={option}>
                    {option}×
                  </option>
                ))}
              </select>
            </label>
            <label class="field">
              Seed
              <input
                class="seed"
                inputMode="numeric"
                ref={seedField}
                onInput={({ currentTarget }) => {
                  const typed = readSeed(currentTarget.value);
                  if (typed !== undefined) change({ seed: typed });
                }}
                onChange={({ currentTarget }) => {
                  if (readSeed(currentTarget.value) === undefined)
                    setFault("A seed is a whole number from 0, such as 42.");
                }}
                onKeyUp={({ key, currentTarget }) => {
                  if (key === "Enter" && readSeed(currentTarget.value) !== undefined) focusGame();
                }}
              />
            </label>
          </div>
        </div>
        <section class="card padded pilot" aria-label="Pilot">
          <Segments
            label="Who flies"
            value={pilot}
            options={PILOTS}
            onPick={(picked) => changeAndFly({ pilot: picked })}
          />
          <div class="row">
            <select
              aria-label="Model"
              value={choice?.model?.name ?? ""}
              onChange={({ currentTarget }) => {
                change({ pilot: "model", model: currentTarget.value });
                focusGame();
              }}
            >
              {choice?.offered.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
              {!choice?.model && <option value="">{choice ? "no model" : "loading…"}</option>}
            </select>
            <FileButton onFile={openFile}>Open .gguf</FileButton>
          </div>
        </section>
        <DecisionPanel flight={flight} adviser={choice?.engine} />
        <div class="below">
          {choice?.engine && <ModelPanel engine={choice.engine} />}
          <Guide scene={scene} />
        </div>
      </div>
    </>
  );
}
