import type { JSX } from "preact";
import type { Flight } from "../flight/flight.js";
import { useWatched } from "../flight/hooks.js";
import { IconButton } from "./controls.js";

export function PauseButton({ flight, shortcut }: { flight: Flight; shortcut?: string }): JSX.Element {
  useWatched(flight);
  const { paused } = flight;
  const toggle = (): void => flight.setPaused(!flight.paused);
  return (
    <IconButton
      icon={paused ? "play" : "pause"}
      label={paused ? "Resume" : "Pause"}
      shortcut={shortcut}
      onClick={toggle}
    />
  );
}
