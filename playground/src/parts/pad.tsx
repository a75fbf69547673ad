import type { JSX } from "preact";
import type { Flight } from "../flight/flight.js";
import { words } from "../format.js";

const ARROWS: Record<string, string> = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };

/** A button for each action, for fingers. Each also names its key. */
export function Pad({ flight }: { flight: Flight }): JSX.Element {
  const { pad } = flight.scene;
  const codes = flight.session.humanKeys();
  const button = (action: string): JSX.Element => {
    const [code] = codes[action];
    const release = (): void => flight.hands.release(action);
    return (
      <button
        type="button"
        class="button"
        key={action}
        onPointerDown={(event) => {
          // The focus stays where it is, so that the space bar still reaches the game.
          event.preventDefault();
          flight.press(action);
        }}
        onPointerUp={release}
        onPointerLeave={release}
        onPointerCancel={release}
        onContextMenu={(event) => event.preventDefault()}
        onClick={({ detail }) => {
          // A click with no pointer comes from the keyboard or a screen reader.
          if (detail > 0) return;
          flight.press(action);
          release();
        }}
      >
        {words(action)}
        {code && <kbd>{ARROWS[code] ?? code.replace(/^(Key|Digit)/, "")}</kbd>}
      </button>
    );
  };
  return (
    <fieldset class="pad" aria-label="Controls" style={{ "--columns": pad[0].length }}>
      {pad.flat().map((action) => (action ? button(action) : <span key="space" />))}
    </fieldset>
  );
}
