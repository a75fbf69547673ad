import { type JSX, render } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { nameOptions, version } from "skycmd";
import { restoreTheme, switchTheme } from "./appearance.js";
import { nameAsControl } from "./control-names.js";
import { Bench } from "./pages/bench.js";
import { Docs } from "./pages/docs.js";
import { Home } from "./pages/home.js";
import { Play } from "./pages/play.js";
import { Train } from "./pages/train.js";
import { IconButton, Notice } from "./parts/controls.js";
import { LeftRuns } from "./parts/left-runs.js";
import { link, useRoute } from "./route.js";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/pages.css";
import "./styles/table.css";
import "./styles/docs.css";

const PAGES = [
  { path: "", title: "Home", Page: Home },
  { path: "play", title: "Play", Page: Play },
  { path: "train", title: "Train", Page: Train },
  { path: "bench", title: "Bench", Page: Bench },
  { path: "docs", title: "Docs", Page: Docs },
];

let visits = 0;

function App(): JSX.Element {
  const route = useRoute();
  const found = PAGES.find(({ path }) => path === route.page.replace(/^docs\/.*/, "docs"));
  const { path, title, Page } = found ?? PAGES[0];
  const main = useRef<HTMLElement>(null);
  // A page starts afresh with each link that is followed, so that it reads its settings once.
  const visit = useMemo(() => visits++, [route]);
  useLayoutEffect(() => {
    document.title = path ? `${title} · skycmd` : "skycmd: tiny models that decide in microseconds";
    if (visit === 0) return;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [visit]);
  return (
    <>
      <header>
        <a class="brand" href={link("")}>
          <img src="icon.svg" alt="" width={28} height={28} />
          skycmd
        </a>
        <nav aria-label="Pages">
          {PAGES.slice(1).map((page) => (
            <a key={page.path} href={link(page.path)} aria-current={page.path === path ? "page" : undefined}>
              {page.title}
            </a>
          ))}
        </nav>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
      </header>
      <main ref={main} tabIndex={-1}>
        <Notice>{!found && "There is no such page, so this is the first one."}</Notice>
        <LeftRuns />
        <Page key={visit} {...route} />
      </main>
      <footer>
        <p>A model knows only the questions that it was taught. Everything here runs in this tab.</p>
        <p>skycmd {version} · MIT licence</p>
      </footer>
    </>
  );
}

// On a page that takes no file, the browser would leave the site to show one that is dropped.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

nameOptions(nameAsControl);
restoreTheme();
render(<App />, document.getElementById("app") as HTMLElement);
