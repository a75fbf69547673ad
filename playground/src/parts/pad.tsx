import type { JSX } from "preact";
import type { Flight } from "../flight/flight.js";
import { words } from "../format.js";
import { usePress } from "./press.js";

const ARROWS: Record<string, string> = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };

function PadButton({ flight, action }: { flight: Flight; action: string }): JSX.Element {
  const [code] = flight.session.humanKeys()[action];
  return (
    <button
      type="button"
      class="button"
      {...usePress(flight, action)}
      // The focus stays where it is, so that the space bar still reaches the game.
      onMouseDown={(event) => event.preventDefault()}
      onClick={({ detail }) => {
        // A click with no pointer comes from the keyboard or a screen reader.
        if (detail > 0) return;
        flight.press(action);
        flight.hands.release(action);
      }}
    >
      {words(action)}
      {code && <kbd>{ARROWS[code] ?? code.replace(/^(Key|Digit)/, "")}</kbd>}
    </button>
  );
}

/** A button for each action, for fingers. Each also names its key. */
export function Pad({ flight }: { flight: Flight }): JSX.Element {
  const { pad } = flight.scene;
  return (
    <fieldset class="pad" aria-label="Controls" style={{ "--columns": pad[0].length }}>
      {pad.flat().map((action) => (action ? <PadButton key={action} {...{ flight, action }} /> : <span key="space" />))}
    </fieldset>
  );
}
