// The README and docs/ as pages of the app, so that reading them leaves the tab's work where it is.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";
import { link, MANUAL, type Manual } from "./src/route.js";

const ROOT = new URL("../", import.meta.url);
const FOLDER = posix.dirname(MANUAL);

const routeOf = (file: string): string =>
  file === "README.md" ? "docs" : `docs/${file.replace(/^docs\/|\.md$/g, "").toLowerCase()}`;

function render(file: string, published: readonly string[]): Manual[number] {
  const marked = new Marked(gfmHeadingId({ prefix: "at-" }), {
    walkTokens(token) {
      if ((token.type !== "link" && token.type !== "image") || /^[a-z]+:/.test(token.href)) return;
      const [relative, at] = token.href.split("#");
      const target = relative ? posix.join(posix.dirname(file), relative) : file;
      const href = target.endsWith(".md") ? link(routeOf(target), { at }) : `${FOLDER}/${target}`;
      // The site has no source files, so a link to one is left as its text.
      Object.assign(token, published.includes(target) ? { href } : { type: "text" });
    },
  });
  const text = readFileSync(new URL(file, ROOT), "utf8");
  const html = marked.parse(text, { async: false }).replace(/<a (?!href="#)/g, '<a target="_blank" ');
  const title = file === "README.md" ? "Overview" : (/^# (.*)/m.exec(text)?.[1].replaceAll("`", "") ?? file);
  return { path: routeOf(file), title, html };
}

export function manualFiles(): Map<string, string | Uint8Array> {
  const docs = readdirSync(new URL("docs/", ROOT), { recursive: true, encoding: "utf8" })
    .map((name) => `docs/${name.replaceAll("\\", "/")}`)
    .filter((path) => /\.(md|webp|png|svg)$/.test(path));
  // In the order in which the README's table lists them.
  const readme = readFileSync(new URL("README.md", ROOT), "utf8");
  docs.sort((first, second) => readme.lastIndexOf(first) - readme.lastIndexOf(second));
  const published = ["README.md", ...docs, "CHANGELOG.md"];
  const pages = published.filter((path) => path.endsWith(".md"));
  const files = new Map<string, string | Uint8Array>();
  for (const path of published)
    if (!pages.includes(path)) files.set(`${FOLDER}/${path}`, readFileSync(new URL(path, ROOT)));
  return files.set(MANUAL, JSON.stringify(pages.map((path) => render(path, published))));
}
