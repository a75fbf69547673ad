import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { prefersCalm } from "../appearance.js";
import { useRefresh } from "../kept.js";
import type { Scene } from "../scenes/scene.js";
import { Flight, type Pilot } from "./flight.js";

/** Renders the calling component again whenever the flight has something new to show. */
export function useWatched(flight: Flight): void {
  const refresh = useRefresh();
  useLayoutEffect(() => {
    refresh();
    return flight.watch(refresh);
  }, [flight]);
}

/** Flies one episode after another, resting for `restMs` at each end. */
export function useEndlessFlight(scene: Scene, pilot: Pilot | undefined, veto: boolean, restMs: number): Flight {
  const [seed, setSeed] = useState(1);
  const latest = useRef<Flight | undefined>(undefined);
  const flight = useMemo(() => {
    const made = new Flight(scene, seed);
    made.paused = latest.current?.paused ?? prefersCalm();
    made.session.setVeto(veto);
    latest.current = made;
    return made;
  }, [scene, seed, veto]);
  useLayoutEffect(() => flight.setPilot(pilot), [flight, pilot]);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = flight.watch(() => {
      if (flight.snapshot.done) timer ??= setTimeout(() => setSeed(flight.seed + 1), restMs);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [flight, restMs]);
  return flight;
}

/** Sends the keyboard to a flight: the game's own keys while a person flies, and `shortcuts` at any time. */
export function useKeyboard(flight: Flight, shortcuts: Record<string, () => void>): void {
  const newest = useRef(shortcuts);
  newest.current = shortcuts;
  useLayoutEffect(() => {
    const bindings = Object.entries(flight.session.humanKeys());
    const actions = new Map(bindings.flatMap(([action, codes]) => codes.map((code) => [code, action])));
    let pointed: EventTarget | null = null;
    const onDown = (event: KeyboardEvent): void => {
      const { code, repeat } = event;
      let { target } = event;
      // A menu that was opened with the pointer and closed unchanged still has the focus, and would take the game's keys.
      if (target instanceof HTMLSelectElement && target === pointed && flight.pilot === "human" && actions.has(code)) {
        target.blur();
        [target, pointed] = [null, null];
      }
      // A field keeps all of its keys, and a button the space bar.
      const owners = code === "Space" ? "input, select, button, summary" : "input:not([type=checkbox]), select";
      if (event.ctrlKey || event.metaKey || event.altKey || (target instanceof Element && target.closest(owners)))
        return;
      const action = flight.pilot === "human" && actions.get(code);
      if (action) {
        event.preventDefault();
        if (!repeat || flight.scene.input === "turn") flight.press(action);
      } else if (!repeat || flight.paused) newest.current[event.key.toLowerCase()]?.();
    };
    const listening = new AbortController();
    addEventListener(
      "pointerdown",
      ({ target }) => {
        pointed = target;
      },
      listening,
    );
    addEventListener("keydown", onDown, listening);
    addEventListener("keyup", ({ code }) => flight.hands.release(actions.get(code) ?? ""), listening);
    addEventListener("blur", () => flight.hands.releaseAll(), listening);
    return () => listening.abort();
  }, [flight]);
}
