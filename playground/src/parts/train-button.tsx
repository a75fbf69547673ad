import type { ComponentChildren, JSX } from "preact";
import { Icon } from "./icon.js";

interface ToggleButtonProps {
  primary?: boolean;
  large?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

/** A button that starts some work and then cancels it. It ignores the second click of a double click. */
export const ToggleButton = ({ primary, large, onClick, children }: ToggleButtonProps): JSX.Element => (
  <button
    type="button"
    class={["button", primary && "primary", large && "large"].filter(Boolean).join(" ")}
    onClick={({ detail }) => detail < 2 && onClick()}
  >
    {children}
  </button>
);

interface TrainButtonProps {
  isRunning: boolean;
  hasResult: boolean;
  large?: boolean;
  onTrain(): void;
  onCancel(): void;
}

export const TrainButton = ({ isRunning, hasResult, large, onTrain, onCancel }: TrainButtonProps): JSX.Element => (
  <ToggleButton primary={!isRunning && !hasResult} large={large} onClick={isRunning ? onCancel : onTrain}>
    {!isRunning && <Icon name={hasResult ? "restart" : "play"} />}
    {isRunning ? "Cancel" : hasResult ? "Train again" : "Start training"}
  </ToggleButton>
);
