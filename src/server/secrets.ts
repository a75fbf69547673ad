// Keeps each key on its own side: the caller's from the upstream, and the upstream's from callers and logs.
import type { Caller } from "./call.js";

/** Headers of this hop, of browsers and of proxies. */
const OWN_HOP =
  /^(host|connection|keep-alive|te|trailer|upgrade|expect|via|origin|referer|priority|pragma|range|dnt|date|from|forwarded|baggage|cache-control|user-agent|transfer-encoding|true-client-ip)$|^(accept|content-|if-|sec-|proxy-|upgrade-|remote-|cf-|cdn-|fly-|cloudfront-|tailscale-|x-(forwarded|original|real|client|cluster|amzn?|goog|ms|azure|vercel|envoy|pomerium|stainless|skycmd)-)/;
/** Names that speak of a secret, or of whose account it is. */
const PERSONAL =
  /key|auth|token|secret|cookie|session|credential|passw|signature|jwt|assertion|cert|csrf|user|email|org|project|account|tenant|principal/;
/** A scheme, a usual prefix of keys, or a long run of letters and digits. */
const LOOKS_SECRET = /\b(bearer|basic) |\b(sk|pk|key|secret|token)[-_]|secret|(?=[a-z]{0,19}\d)[a-z\d]{20}/i;

/** The caller's headers that may change how the upstream answers, such as a vendor's opt-in. */
export function forwardedHeaders({ headers }: Caller): Record<string, string> {
  const keys = ["authorization", "x-api-key"].flatMap((name) => headers.get(name)?.replace(/^\w+ +/, "") || []);
  const kept: [string, string][] = [];
  headers.forEach((value, name) => {
    const holdsKey = keys.some((key) => value === key || (key.length >= FRAGMENT && value.includes(key)));
    if (!OWN_HOP.test(name) && !PERSONAL.test(name) && !LOOKS_SECRET.test(value) && !holdsKey) kept.push([name, value]);
  });
  return Object.fromEntries(kept);
}

/** The shortest piece of a secret that is no accident. */
export const FRAGMENT = 8;

/** Servers quote a key in their errors: whole, cut short, or with stars for its middle. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  const quotes = (word: string, secret: string): boolean => {
    if (word === secret || (secret.length >= FRAGMENT && word.includes(secret))) return true;
    const pieces = word.split(/\*{2,}|\.{3,}|…/);
    if (pieces.length > 1) return pieces.some((piece) => piece.length >= 3 && secret.includes(piece));
    return word.length >= FRAGMENT && /[^a-z]/i.test(word) && secret.includes(word);
  };
  const hide = (hidden: string, secret: string): string =>
    (secret.length >= FRAGMENT
      ? hidden.replaceAll(secret, "[key]").replaceAll(encodeURIComponent(secret), "[key]")
      : hidden
    ).replace(/[\w*…-]+(\.+[\w*…-]+)*(\.{3})?/g, (word) => (quotes(word, secret) ? "[key]" : word));
  return secrets.reduce(hide, text);
}
