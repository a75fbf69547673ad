// The curve of accuracy against coverage, on which the visitor sets the target.
import type { JSX } from "preact";
import { CONTROLS } from "../control-names.js";
import { percent } from "../format.js";
import { curveOf, type Point, pointAt, type TableModel, targetText, trainedTarget } from "./model.js";

const FLOORS = [0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25];

interface TargetProps {
  model: TableModel;
  target: number;
  onTarget(target: number): void;
}

function Plot({
  curve,
  chosen,
  onTarget,
}: { curve: Point[]; chosen: Point } & Pick<TargetProps, "onTarget">): JSX.Element {
  const answering = curve.filter(({ accuracy }) => accuracy !== null);
  const floor = FLOORS.find((own) => answering.every(({ accuracy }) => own < (accuracy as number))) ?? 0;
  const pathOf = (points: Point[]) =>
    points.flatMap(({ target, coverage, accuracy }) =>
      accuracy === null ? [] : { target, x: 100 * coverage, y: (100 * (1 - accuracy)) / (1 - floor) },
    );
  const placed = pathOf(curve);
  const dots = (points: typeof placed): string => points.map(({ x, y }) => `M${x} ${y}h0.01`).join("");
  const pickNearest = (event: PointerEvent): void => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    const distance = ({ x }: { x: number }): number => Math.abs(left + (width * x) / 100 - event.clientX);
    // Of several targets that answer the same rows, the highest promises the most.
    const [nearest] = placed.toReversed().sort((first, second) => distance(first) - distance(second));
    if (nearest) onTarget(nearest.target);
  };
  return (
    <figure class="curve tradeoff" aria-label="Accuracy against coverage">
      <div class="axis" aria-hidden="true">
        <span>100%</span>
        <span>right</span>
        <span>{percent(floor)}</span>
      </div>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        aria-hidden="true"
        onPointerUp={pickNearest}
        onPointerMove={(event) => event.pointerType === "mouse" && event.buttons === 1 && pickNearest(event)}
      >
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        {placed.length > 0 && <path class="line" d={`M${placed.map(({ x, y }) => `${x} ${y}`).join("L")}`} />}
        <path class="dots" d={dots(placed)} />
        <path class="dots chosen" d={dots(pathOf([chosen]))} />
      </svg>
      <small aria-hidden="true">
        <span>0%</span>
        <span>of rows answered</span>
        <span>100%</span>
      </small>
    </figure>
  );
}

export function Target({ model, target, onTarget }: TargetProps): JSX.Element {
  const curve = curveOf(model);
  const chosen = pointAt(model, target);
  const { coverage, accuracy } = chosen;
  const fresh = Object.values(model.summary.questions).find(({ options }) => options)?.options?.new;
  const shown = target === 0 ? "none" : targetText(target);
  return (
    <section aria-label="Accuracy and coverage">
      <dl class="headline">
        <div>
          <dt>of rows get an answer (coverage)</dt>
          <dd>{percent(coverage)}</dd>
        </div>
        <div>
          <dt>of those answers are right (accuracy)</dt>
          <dd>{accuracy === null ? "–" : percent(accuracy, 1)}</dd>
        </div>
      </dl>
      <Plot curve={curve} chosen={chosen} onTarget={onTarget} />
      <div class="slider">
        <label class="field">
          {CONTROLS.targetAccuracy}
          <input
            type="range"
            max={curve.length - 1}
            value={curve.findIndex((point) => point.target === chosen.target)}
            aria-valuetext={shown}
            onInput={({ currentTarget }) => onTarget(curve[currentTarget.valueAsNumber].target)}
          />
        </label>
        <b>{shown}</b>
      </div>
      <p class="hint">
        The model abstains, which means that it gives no answer, as often as it must to meet the target. These figures
        are from rows that it had not trained on. {model.summary.split_reason}
      </p>
      {fresh && fresh.rows > 0 && (
        <p class="hint">
          Where the right option is one that it never saw, it answers {percent(fresh.coverage)} of rows
          {fresh.answered_accuracy !== null && ` and is right in ${percent(fresh.answered_accuracy, 1)} of those`}, at a
          target of {targetText(trainedTarget(model))}.
        </p>
      )}
    </section>
  );
}
