import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

// The browser may reach loopback and nothing else.
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

function findBrowser(title, variable, names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env[variable] ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error(`There is no ${title} on PATH. Install it, or set ${variable} to its path.`);
  return found;
}

export function launchChromium(args = []) {
  const executablePath = findBrowser("Chromium", "CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: [...OFFLINE, ...args] });
}

/** Playwright drives only its own build of Firefox, so this is a Puppeteer browser. */
export async function launchFirefox() {
  const { launch } = await import("puppeteer-core");
  return launch({
    browser: "firefox",
    executablePath: findBrowser("Firefox", "FIREFOX", ["firefox-esr", "firefox"]),
    // No proxy and no DNS leave it loopback alone.
    extraPrefsFirefox: { "network.proxy.type": 0, "network.dns.disabled": true },
    timeout: 120_000,
  });
}
