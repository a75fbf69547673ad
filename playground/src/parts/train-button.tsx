import type { JSX } from "preact";
import { Icon } from "./icon.js";

interface TrainButtonProps {
  isRunning: boolean;
  hasResult: boolean;
  large?: boolean;
  onTrain(): void;
  onCancel(): void;
}

export function TrainButton({ isRunning, hasResult, large, onTrain, onCancel }: TrainButtonProps): JSX.Element {
  const classes = ["button", !isRunning && !hasResult && "primary", large && "large"].filter(Boolean).join(" ");
  return (
    <button type="button" class={classes} onClick={isRunning ? onCancel : onTrain}>
      {!isRunning && <Icon name={hasResult ? "restart" : "play"} />}
      {isRunning ? "Cancel" : hasResult ? "Train again" : "Start training"}
    </button>
  );
}
