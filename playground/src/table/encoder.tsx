import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { CONTROLS, MENUS } from "../control-names.js";
import { useKept } from "../kept.js";
import { Menu, Notice, ProgressBar, ToggleButton } from "../parts/controls.js";
import { Icon } from "../parts/icon.js";
import { TABLE_PAGE } from "../route.js";
import { runJob } from "../work/run-job.js";
import { type Task, useTask } from "../work/task.js";
import { type Encoder, loadEncoder, saveEncoder } from "./storage.js";

const SIZES = new Map([
  ["english", "91 MB"],
  ["multilingual", "480 MB"],
  ["relevance", "91 MB"],
]);
const OTHER = "other";

export interface EncoderState {
  /** Set once this browser has downloaded it. */
  encoder?: Encoder;
  task: Task;
  download(): void;
}

/** A download goes on when the labelling starts, or the page is left. */
export function useEncoder(name: string): EncoderState {
  const [held, setHeld] = useKept<Encoder | undefined>("encoder", undefined);
  const task = useTask(`encoder:${name}`);
  useLayoutEffect(() => {
    if (name && !held) loadEncoder().then((saved) => setHeld((before) => before ?? saved));
  }, [name]);
  const download = (): Promise<void> =>
    task.run(
      "connecting",
      async (signal, onProgress) => {
        // The named encoders are checked against their SHA-256, which a browser offers only to a secure page.
        if (!isSecureContext && SIZES.has(name))
          throw new Error("This encoder can be checked only on HTTPS or localhost. Open the page there.");
        const encoder = { name, bytes: await runJob("fetchEncoder", name, signal, onProgress) };
        await saveEncoder(encoder);
        setHeld(encoder);
      },
      { title: "The encoder's download", href: TABLE_PAGE },
    );
  return { encoder: held?.name === name ? held : undefined, task, download };
}

interface EncoderFieldProps extends EncoderState {
  name: string;
  /** Only then can a cross-encoder be used. */
  comparesTexts: boolean;
  onName(name: string): void;
}

/** Choosing an encoder downloads nothing. Its button does. */
export function EncoderField({ name, comparesTexts, onName, encoder, task, download }: EncoderFieldProps): JSX.Element {
  const [isOther, setOther] = useState(name !== "" && !SIZES.has(name));
  const rename = (own: string): void => {
    task.cancel();
    onName(own);
  };
  const named = [...SIZES]
    .filter(([own]) => own !== "relevance" || comparesTexts || own === name)
    .map(([own, size]) => [own, `${MENUS.encoder[own]} (${size})`] as const);
  return (
    <section aria-label="Pretrained encoder">
      <div class="row">
        <Menu
          label={CONTROLS.encoder}
          value={isOther ? OTHER : name}
          options={[["", "None"], ...named, [OTHER, "Another from Hugging Face"]]}
          onPick={(picked) => {
            setOther(picked === OTHER);
            rename(picked === OTHER ? "" : picked);
          }}
        />
        {isOther && (
          <input
            type="text"
            aria-label="Its id on Hugging Face"
            placeholder="intfloat/e5-small-v2"
            value={name}
            onInput={({ currentTarget }) => rename(currentTarget.value.trim())}
          />
        )}
        {name && !encoder && (
          <ToggleButton primary={!task.progress} onClick={task.progress ? task.cancel : download}>
            {!task.progress && <Icon name="download" />}
            {task.progress ? "Stop the download" : `Download ${SIZES.get(name) ?? "the encoder"}`}
          </ToggleButton>
        )}
      </div>
      {task.progress && <ProgressBar {...task.progress} />}
      <Notice>{task.fault}</Notice>
      <p class="hint">
        {encoder
          ? "The encoder is ready. The model's file will hold it, and be much larger."
          : name
            ? "It comes from huggingface.co, and is used once you have downloaded it. Your rows stay here."
            : "An encoder is a pretrained model of language. With one, a text needs far fewer labels."}
      </p>
    </section>
  );
}
