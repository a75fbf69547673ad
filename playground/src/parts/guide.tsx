import type { JSX } from "preact";
import type { Scene } from "../scenes/scene.js";

const SHORTCUTS = [
  ["P", "pause"],
  [".", "step"],
  ["R", "restart"],
  ["N", "next seed"],
];

/** What a newcomer needs to read the panels of one game. */
export const Guide = ({ scene }: { scene: Scene }): JSX.Element => (
  <section class="card padded guide" aria-label="Guide">
    <h2>How to read it</h2>
    <p class="hint">
      A model sees only the state, which is the row of numbers in the panel. It abstains where it is unsure. The oracle
      is the program that taught it, and reads the whole game. A tick is one step of the game, and a seed picks the
      course. The veto is plain code that may overrule any pilot. {scene.veto.promise}
    </p>
    <dl>
      {Object.entries(scene.fields).map(([keys, meaning]) => (
        <div key={keys}>
          <dt>{keys}</dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
    <p class="hint shortcuts">
      {SHORTCUTS.map(([key, effect]) => (
        <span key={key}>
          <kbd>{key}</kbd> {effect}
        </span>
      ))}
    </p>
  </section>
);
