// An example's model, ahead of the settings that made it.
import type { ComponentChildren, JSX } from "preact";
import type { Example } from "../examples.js";
import { count } from "../format.js";
import { link } from "../route.js";
import { AskForm } from "./ask-form.js";
import { draftOf, useDraft } from "./draft.js";
import { type TableModel, useRetargeted } from "./model.js";

function Tries({ example, model, target }: { example: Example; model: TableModel; target: number }): JSX.Element {
  const [, setDraft] = useDraft(model.table);
  const { engine } = useRetargeted(model, target);
  return (
    <>
      <div class="row tries">
        <h2>Try it</h2>
        {example.tries.map(([title, draft]) => (
          <button type="button" class="button" key={title} onClick={() => setDraft(draftOf(draft))}>
            {title}
          </button>
        ))}
      </div>
      <AskForm model={model} engine={engine} />
      <p class="hint">
        This tab trained the model on {count(model.summary.trained_rows)} model-labelled rows. The settings are below,
        and <a href={link(`docs/${example.guide}`)}>the guide</a> does the same in a program.
      </p>
    </>
  );
}

interface ExampleCardProps {
  example: Example;
  model?: TableModel;
  target: number;
  /** What to show until there is a model. */
  children: ComponentChildren;
}

export const ExampleCard = ({ model, children, ...props }: ExampleCardProps): JSX.Element => (
  <section class="card padded stack example" aria-label="Ask the model">
    {model ? <Tries model={model} {...props} /> : <div class="waiting">{children}</div>}
  </section>
);
