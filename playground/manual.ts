// The README and docs/ as pages of the site, so that the link to them works wherever it is hosted.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";

const ROOT = new URL("../", import.meta.url);
const FOLDER = "manual";

const STYLE = `
:root { color-scheme: light dark; --well: light-dark(#edece7, #202632); font: 16px/1.6 system-ui, sans-serif; }
body { max-width: 860px; margin: auto; padding: 20px 16px 64px; color: light-dark(#161d2b, #e9edf5); background: light-dark(#f6f5f1, #0b0f17); overflow-wrap: break-word; }
nav { display: flex; gap: 20px; }
a { color: light-dark(#b53706, #ff8552); }
h1, h2, h3 { margin: 1.4em 0 0.4em; line-height: 1.2; }
img { max-width: 100%; }
code { font: 0.87em ui-monospace, monospace; }
pre { padding: 12px 14px; overflow: auto; border-radius: 10px; background: var(--well); }
table { display: block; margin: 1em 0; overflow: auto; border-collapse: collapse; font-size: 0.93rem; }
th, td { padding: 6px 16px 6px 0; border-bottom: 1px solid light-dark(#d6d4cc, #272e3b); vertical-align: top; }
th:not([align]) { text-align: left; }
`;

const asPage = (path: string): string => path.replace(/\.md(?=$|#)/, ".html");

function render(path: string, published: readonly string[]): string {
  const marked = new Marked(gfmHeadingId(), {
    walkTokens(token) {
      if (token.type !== "link" || /^(#|[a-z]+:)/.test(token.href)) return;
      const target = posix.join(posix.dirname(path), token.href.split("#")[0]);
      // The site has no source files, so a link to one is left as its text.
      Object.assign(token, published.includes(target) ? { href: asPage(token.href) } : { type: "text" });
    },
  });
  const body = marked.parse(readFileSync(new URL(path, ROOT), "utf8"), { async: false });
  const title = /<h1.*?>(.*)<\/h1>/.exec(body)?.[1].replace(/<.*?>/g, "") ?? "skycmd";
  const up = "../".repeat(path.split("/").length - 1);
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="${up}../icon.svg"><title>${title}</title><style>${STYLE}</style></head>
<body><nav><a href="${up}../index.html">Playground</a><a href="${up}README.html">Docs</a></nav>
${body}</body></html>
`;
}

export function manualFiles(): Map<string, string | Uint8Array> {
  const docs = readdirSync(new URL("docs/", ROOT), { recursive: true, encoding: "utf8" })
    .map((name) => `docs/${name.replaceAll("\\", "/")}`)
    .filter((path) => /\.(md|webp|png|svg)$/.test(path));
  const published = ["README.md", "CHANGELOG.md", ...docs];
  return new Map(
    published.map((path) => [
      `${FOLDER}/${asPage(path)}`,
      path.endsWith(".md") ? render(path, published) : readFileSync(new URL(path, ROOT)),
    ]),
  );
}
