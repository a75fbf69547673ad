import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../format.js";
import { useKept } from "../kept.js";
import { Menu, Notice } from "../parts/controls.js";
import { link, MANUAL, type Manual, type Route } from "../route.js";
import { siteFile } from "../site-file.js";

export function Docs({ page, query }: Route): JSX.Element {
  const [manual, setManual] = useKept<Manual | undefined>("manual", undefined);
  const [fault, setFault] = useState("");
  const shown = manual?.find(({ path }) => path === page);
  useEffect(() => {
    if (manual) return;
    siteFile(MANUAL)
      .then(async (file) => setManual(JSON.parse(await file.text())))
      .catch((error) => setFault(messageOf(error)));
  }, []);
  useEffect(() => {
    if (!shown) return;
    document.title = `${shown.title} · skycmd`;
    document.getElementById(`at-${query.get("at")}`)?.scrollIntoView();
  }, [shown]);
  if (!manual) return fault ? <Notice>{fault}</Notice> : <p class="hint">Loading the docs…</p>;
  return (
    <div class="docs">
      <nav aria-label="Docs">
        {manual.map(({ path, title }) => (
          <a key={path} href={link(path)} aria-current={path === page ? "page" : undefined}>
            {title}
          </a>
        ))}
        <Menu
          label="Page"
          value={page}
          options={manual.map(({ path, title }) => [path, title])}
          onPick={(path) => location.assign(link(path))}
        />
      </nav>
      {shown ? (
        <article dangerouslySetInnerHTML={{ __html: shown.html }} />
      ) : (
        <Notice>The docs have no such page. Choose one from the list.</Notice>
      )}
    </div>
  );
}
