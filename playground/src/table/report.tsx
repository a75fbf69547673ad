import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** A page in a frame that may run no script, as tall as its content. */
export function Report({ html }: { html: string }): JSX.Element {
  const frame = useRef<HTMLIFrameElement>(null);
  const [page, setPage] = useState<HTMLElement>();
  useEffect(() => {
    if (!page) return;
    const sizes = new ResizeObserver(() =>
      requestAnimationFrame(() => frame.current?.style.setProperty("height", `${page.offsetHeight + 1}px`)),
    );
    sizes.observe(page);
    return () => sizes.disconnect();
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
        for (const anchor of contentDocument?.links ?? []) anchor.href = `about:srcdoc${anchor.hash}`;
        setPage(contentDocument?.body);
      }}
    />
  );
}
