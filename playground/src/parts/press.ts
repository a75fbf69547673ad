// What a finger or a mouse meant: one press and not two, and a press and not a scroll.
import { useRef } from "preact/hooks";
import type { Flight } from "../flight/flight.js";

const DOUBLE_TAP_MS = 300;
/** A finger that has rested this long is holding a button. A scroll has begun by then. */
const HOLD_MS = 150;

// Not every phone counts taps in a click's `detail`.
let tap: { target: EventTarget | null; time: number; isSecond: boolean } | undefined;
addEventListener("pointerup", ({ pointerType, target, timeStamp: time }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  const isSecond = tap?.target === button && time - tap.time < DOUBLE_TAP_MS;
  tap = pointerType === "touch" ? { target: button, time, isSecond } : undefined;
});

/** A handler that ignores the second click of a double click or tap. A click with no `detail` comes from the keyboard. */
export const singleClick =
  (act?: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail === 0 || (detail === 1 && !tap?.isSecond)) act?.();
  };

/** The handlers of a game's control. A finger may be starting a scroll, so it counts once it lifts or has rested. */
export function usePress(flight: Flight, action: string) {
  const finger = useRef({ state: "up" as "up" | "unsure" | "pressing", timer: 0 }).current;
  const press = (): void => {
    finger.state = "pressing";
    flight.press(action);
  };
  const release = (): void => {
    clearTimeout(finger.timer);
    if (finger.state === "pressing") flight.hands.release(action);
    finger.state = "up";
  };
  return {
    onPointerDown(event: PointerEvent): void {
      const { scene, isRunning } = flight;
      // A game of one button is all timing, so in mid-flight it cannot wait.
      const isUrgent = isRunning && scene.pad.flat().length === 1;
      finger.state = "unsure";
      if (event.pointerType !== "touch" || isUrgent) press();
      else if (isRunning && scene.input === "hold") finger.timer = window.setTimeout(press, HOLD_MS);
    },
    onPointerUp(): void {
      if (finger.state === "unsure") press();
      release();
    },
    onPointerLeave: release,
    onPointerCancel: release,
    onTouchMove(event: TouchEvent): void {
      if (finger.state === "pressing" && event.cancelable) event.preventDefault();
    },
    onContextMenu: (event: Event): void => event.preventDefault(),
  };
}
