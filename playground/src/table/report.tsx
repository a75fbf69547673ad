import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** A page in a frame that may run no script, as tall as its content and in the site's theme. */
export function Report({ html }: { html: string }): JSX.Element {
  const frame = useRef<HTMLIFrameElement>(null);
  const [page, setPage] = useState<HTMLElement>();
  useEffect(() => {
    if (!page) return;
    const sizes = new ResizeObserver(() =>
      requestAnimationFrame(() => frame.current?.style.setProperty("height", `${page.offsetHeight + 1}px`)),
    );
    sizes.observe(page);
    const followTheme = (): void =>
      page.parentElement?.style.setProperty("color-scheme", document.documentElement.dataset.theme ?? "");
    const themes = new MutationObserver(followTheme);
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    followTheme();
    return () => {
      sizes.disconnect();
      themes.disconnect();
    };
  }, [page]);
  return (
    <iframe
      class="report"
      title="Report"
      sandbox="allow-same-origin"
      srcdoc={html}
      ref={frame}
      onLoad={({ currentTarget: { contentDocument } }) => {
        // In such a frame, `#part` is a part of the page around it, which would load in the report's place.
        for (const anchor of contentDocument?.links ?? []) {
          anchor.href = `about:srcdoc${anchor.hash}`;
          // Firefox would scroll only the frame, which has no room to.
          anchor.onclick = (event) => {
            event.preventDefault();
            contentDocument?.getElementById(anchor.hash.slice(1))?.scrollIntoView();
          };
        }
        setPage(contentDocument?.body);
      }}
    />
  );
}
