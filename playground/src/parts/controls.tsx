import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { fileNames, sentence } from "../format.js";
import { setUnsaved } from "../unsaved.js";
import { Icon, type IconName } from "./icon.js";
import { singleClick } from "./press.js";

interface SegmentsProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onPick(value: Value): void;
}

export function Segments<Value extends string>({ label, value, options, onPick }: SegmentsProps<Value>): JSX.Element {
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, name]) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onPick(option)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  shortcut?: string;
  onClick(): void;
}

export const IconButton = ({ icon, label, shortcut, onClick }: IconButtonProps): JSX.Element => (
  <button
    type="button"
    class="button square"
    aria-label={label}
    aria-keyshortcuts={shortcut}
    title={shortcut ? `${label} (${shortcut})` : label}
    onClick={onClick}
  >
    <Icon name={icon} />
  </button>
);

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
    onClick={singleClick(onClick)}
  >
    {children}
  </button>
);

interface MenuProps {
  label: string;
  value: string;
  options: readonly (readonly [value: string, text: string])[];
  onPick(value: string): void;
}

export const Menu = ({ label, value, options, onPick }: MenuProps): JSX.Element => (
  <label class="field">
    <span>{label}</span>
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  </label>
);

/** An error, which brings itself into view. A calm one is only advice, and leaves the page where it is. */
export function Notice({ children, calm }: { children?: string | false; calm?: boolean }): JSX.Element | null {
  const element = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    if (!calm) element.current?.scrollIntoView({ block: "nearest" });
  }, [children]);
  return children ? (
    <p class={calm ? "notice calm" : "notice"} role={calm ? "note" : "alert"} ref={element}>
      {sentence(children)}
    </p>
  ) : null;
}

/** Content that may not fit, which the arrow keys can scroll too. */
export const Scroll = ({ label, children }: { label: string; children: ComponentChildren }): JSX.Element => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no focus by itself
  <section class="scroll" aria-label={label} tabIndex={0}>
    {children}
  </section>
);

interface FileButtonProps {
  children: ComponentChildren;
  primary?: boolean;
  /** What a drop does, in words. */
  dropText?: string;
  onFile(file: File): void;
}

const zoneOf = (target: unknown): Element | null => (target instanceof Element ? target.closest(".drop-zone") : null);

/** Picks a file. It takes the files that are dropped on its `.drop-zone` or, if it is in none, anywhere else. */
export function FileButton({ children, primary, dropText, onFile }: FileButtonProps): JSX.Element {
  const [drag, setDrag] = useState<"here" | "elsewhere">();
  const label = useRef<HTMLLabelElement>(null);
  const take = useRef(onFile);
  take.current = (file) => {
    fileNames.add(file.name);
    onFile(file);
  };
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      const isHere = zoneOf(event.target) === zoneOf(label.current);
      setDrag(event.type !== "dragover" ? undefined : isHere ? "here" : "elsewhere");
      if (event.type === "drop" && isHere && event.dataTransfer.files[0]) take.current(event.dataTransfer.files[0]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, []);
  return (
    <label class={primary ? "button primary" : "button"} ref={label}>
      <Icon name="upload" />
      {children}
      <input
        type="file"
        class="unseen"
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          // Or the same file, once mended, could not be picked again.
          currentTarget.value = "";
          if (file) take.current(file);
        }}
      />
      {drag && (
        <span class="drop-veil" data-drag={drag}>
          {dropText ?? "Drop the file to open it"}
        </span>
      )}
    </label>
  );
}

interface DownloadButtonProps {
  /** Missing while the file is being written. */
  bytes?: Uint8Array;
  /** The work that the download saves, if not these bytes. */
  saves?: unknown;
  name: string;
  primary?: boolean;
  children?: ComponentChildren;
}

export function DownloadButton({ bytes, saves = bytes, name, primary, children }: DownloadButtonProps): JSX.Element {
  const url = useMemo(() => bytes && URL.createObjectURL(new Blob([bytes as Uint8Array<ArrayBuffer>])), [bytes]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return (
    <a
      class={primary ? "button primary" : "button"}
      href={url}
      download={name}
      onClick={() => url && setUnsaved(saves, false)}
    >
      <Icon name="download" />
      {children ?? `Download ${name}`}
    </a>
  );
}

export function Command({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const code = useRef<HTMLElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      // Plain HTTP has no clipboard, so the text is left selected for the visitor to copy.
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  };
  return (
    <div class="command">
      <code ref={code}>
        {text.split(/( )/).map((word, index) => (word === " " ? word : <span key={index}>{word}</span>))}
      </code>
      <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : "Copy the command"} onClick={copy} />
    </div>
  );
}

export const ProgressBar = ({ stage, fraction }: { stage: string; fraction: number }): JSX.Element => (
  <div class="progress">
    <span role="status">{sentence(stage)}</span>
    <progress value={fraction} aria-label="Progress" />
  </div>
);
