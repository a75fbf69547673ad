// The page and its settings are in the URL's fragment, so that a host needs no rule for any path.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  page: string;
  query: URLSearchParams;
}

/** The docs, which the build puts into the site. Each `path` is a route's page. */
export const MANUAL = "manual/pages.json";
export type Manual = { path: string; title: string; html: string }[];

function readRoute(): Route {
  const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page: page.replace(/\/$/, ""), query: new URLSearchParams(query.join("?")) };
}

export function link(page: string, settings: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export const TABLE_PAGE = link("train", { on: "table" });

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const follow = (): void => setRoute(readRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
