import type { JSX } from "preact";
import { ToggleButton } from "./controls.js";
import { Icon } from "./icon.js";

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
