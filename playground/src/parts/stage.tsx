import type { ComponentChildren, JSX, Ref } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isDark, prefersCalm } from "../appearance.js";
import type { Flight } from "../flight/flight.js";
import { useWatched } from "../flight/hooks.js";
import { count } from "../format.js";
import { usePress } from "./press.js";
import { Meter } from "./readings.js";

/** A finer grid than this costs more than it shows. */
const MAX_PIXELS_PER_POINT = 2;

/** Runs the flight on the display's frames, and draws it whenever the picture would differ. */
function animate(flight: Flight, canvas: HTMLCanvasElement): () => void {
  const context = canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
  let [width, height] = [0, 0];
  let drawn = "";
  const draw = (): void => {
    const { past, clock, snapshot, scene } = flight;
    const density = Math.min(devicePixelRatio, MAX_PIXELS_PER_POINT);
    const [dark, calm, blend] = [isDark(), prefersCalm(), clock.blend];
    const picture = [snapshot.stats.steps, blend, width, height, density, dark, calm].join();
    if (picture === drawn || width === 0 || height === 0) return;
    drawn = picture;
    const size = { width: Math.round(width * density), height: Math.round(height * density) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const { view } = snapshot;
    context.save();
    context.scale(size.width / width, size.height / height);
    scene.draw({ context, width, height, view, before: past.at(-2) ?? view, blend, past, dark, calm });
    context.restore();
  };
  const sizes = new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    draw();
  });
  sizes.observe(canvas);
  let then: number | undefined;
  let request = requestAnimationFrame(function onFrame(now) {
    request = requestAnimationFrame(onFrame);
    flight.advance(now - (then ?? now));
    then = now;
    draw();
  });
  return () => {
    cancelAnimationFrame(request);
    sizes.disconnect();
  };
}

interface StageProps {
  flight: Flight;
  /** At the right of the bar above the picture. */
  tools?: ComponentChildren;
  /** Over the picture. */
  children?: ComponentChildren;
  /** Makes the picture take the keyboard's focus. */
  screenRef?: Ref<HTMLDivElement>;
  /** The action of a tap on the picture. */
  tapAction?: string;
}

export function Stage({ flight, tools, children, screenRef, tapAction }: StageProps): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useWatched(flight);
  useLayoutEffect(() => animate(flight, canvas.current as HTMLCanvasElement), [flight]);
  const press = usePress(flight, tapAction ?? "");
  const { scene, snapshot } = flight;
  return (
    <>
      <div class="stage-bar">
        <dl class="readouts">
          {scene.readouts(snapshot.view).map(({ label, value, level }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <span>{value}</span>
                {level !== undefined && <Meter share={level} tone={level < 0.3 ? "alarm" : "good"} />}
              </dd>
            </div>
          ))}
          <div class="ticks">
            <dt>Tick</dt>
            <dd>{count(snapshot.stats.steps)}</dd>
          </div>
        </dl>
        {tools}
      </div>
      <div class={tapAction ? "screen tappable" : "screen"} ref={screenRef} tabIndex={screenRef ? -1 : undefined}>
        <canvas ref={canvas} role="img" aria-label={`${scene.title}. ${scene.goal}`} {...(tapAction && press)} />
        {children}
      </div>
    </>
  );
}
