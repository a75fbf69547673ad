import { Markup } from "../../base/markup.js";

export const STYLE: Markup = new Markup(`
:root { color-scheme: light dark; --ink: light-dark(#1c2330, #e6e9ef); --soft: light-dark(#5a6474, #9aa4b5); --rule: light-dark(#dde1e8, #333b49); }
:root { --paper: light-dark(#fff, #14181f); --card: light-dark(#f4f6f9, #1d232d); --accent: light-dark(#1f66d1, #6ea8ff); --warn: light-dark(#a85200, #ffb066); }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 32px 20px 64px; max-width: 1040px; font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); }
h1 { margin: 0; font-size: 26px; }
h1, h2, td, .warning { overflow-wrap: anywhere; }
h2 { margin: 44px 0 12px; padding-top: 20px; border-top: 1px solid var(--rule); font-size: 21px; }
h3 { margin: 28px 0 0; font-size: 16px; }
p, small, dt, th { color: var(--soft); font-weight: 400; }
p { margin: 2px 0 10px; }
a { color: var(--accent); }
.warning { margin-top: 12px; padding: 8px 14px; border-left: 4px solid var(--warn); background: var(--card); color: var(--ink); }
dl { --tiles: var(--wide); display: flex; flex-wrap: wrap; gap: 10px; margin: 0; }
@media (max-width: 980px) { dl { --tiles: var(--narrow); } }
dl div { flex: 1 1 calc(100% / var(--tiles) - 10px); min-width: 0; padding: 10px 14px; border-radius: 8px; background: var(--card); }
dd { margin: 0; font-size: 24px; font-weight: 600; }
dd small { display: block; font-size: 13px; overflow-wrap: anywhere; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 0 32px; }
svg { width: 100%; font-size: 12px; fill: var(--soft); }
.grid { stroke: var(--rule); }
.guide { stroke: var(--soft); stroke-dasharray: 4 4; }
.line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; }
.dot { fill: var(--accent); fill-opacity: 0.7; }
.mark { fill: var(--warn); stroke: var(--paper); stroke-width: 2; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 12px 4px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
td { min-width: 7em; unicode-bidi: plaintext; }
.number { width: 1%; min-width: 0; text-align: right; white-space: nowrap; }
.bar { display: inline-block; width: 90px; height: 8px; margin-right: 8px; border-radius: 4px; background: linear-gradient(90deg, var(--accent) var(--share), var(--rule) 0); }
summary { padding: 8px 0; color: var(--accent); cursor: pointer; }
@media (max-width: 620px) {
  body { padding: 16px 14px 32px; }
  dl { --tiles: 2; }
  svg { font-size: 16px; }
  /* Each row becomes a card, in which a cell names its column. */
  tr { display: flex; flex-wrap: wrap; gap: 2px 16px; padding: 8px 0; border-bottom: 1px solid var(--rule); }
  tr:has(th) { display: none; }
  td, td.number { width: auto; min-width: 0; padding: 0; border: 0; text-align: left; }
  td:first-child { flex: 100%; font-weight: 600; }
  td + td::before { content: attr(data-name) " "; color: var(--soft); }
}
`);
