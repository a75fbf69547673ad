import type { JSX } from "preact";
import { useLeftRuns } from "../work/task.js";
import { Icon } from "./icon.js";

/** A run goes on when its page is left, and every other page says so. */
export function LeftRuns(): JSX.Element {
  return (
    <>
      {useLeftRuns().map(([{ progress, fault, dismiss }, { title, href, onReturn }]) => (
        <section class="card left-run" key={title} aria-label={title}>
          <span role="status">
            {title} {progress ? "is under way." : fault ? "has failed." : "has finished."}
          </span>
          {progress && <progress value={progress.fraction} aria-label="Progress" />}
          <a
            class="row"
            href={href}
            onClick={() => {
              onReturn?.();
              dismiss();
            }}
          >
            Go to it <Icon name="next" />
          </a>
        </section>
      ))}
    </>
  );
}
