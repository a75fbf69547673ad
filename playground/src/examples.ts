// The tables that the page can train on at once. A model wrote and labelled them.
import passages from "../../examples/passages.csv?url";
import products from "../../examples/products.csv?url";
import tickets from "../../examples/tickets.csv?url";
import toolCalls from "../../examples/tool-calls.csv?url";
import tools from "../../examples/tools.json" with { type: "json" };
import { link } from "./route.js";
import { siteFile } from "./site-file.js";
import type { Draft } from "./table/draft.js";
import type { Setup, Source } from "./table/setup.js";

export interface Example {
  name: string;
  tab: string;
  title: string;
  text: string;
  file: string;
  url: string;
  guide: string;
  setup: Partial<Setup>;
  /** Each under its button's text. The form starts from the first. */
  tries: [string, Partial<Draft>][];
}

const cells = (row: Record<string, string>): Map<string, string> => new Map(Object.entries(row));
const KETTLE = { product: "Norvik KT-450 kettle 1.7 l", list_price: "45" };
const TAXI = [{ name: "taxi", description: "Calls a taxi or a cab" }];

export const EXAMPLES: Example[] = [
  {
    name: "classify",
    tab: "Classify",
    title: "Classify a message",
    text: "Which team takes this ticket: account, billing, shipping or tech?",
    file: "tickets.csv",
    url: tickets,
    guide: "classify",
    setup: {},
    tries: [
      ["A ticket", { typed: cells({ message: "You took the money from my card twice" }) }],
      ["Another", { typed: cells({ message: "The courier left my parcel in the rain" }) }],
      ["Off topic", { typed: cells({ message: "Play some jazz in the kitchen" }) }],
    ],
  },
  {
    name: "route",
    tab: "Route",
    title: "Route among tools",
    text: "Which tool handles this request? Take tools away, or add one that the model never saw.",
    file: "tool-calls.csv",
    url: toolCalls,
    guide: "route-among-tools",
    setup: { open: true, descriptions: Object.entries(tools.tool.criteria) },
    tries: [
      ["A known tool", { typed: cells({ request: "will it rain in Porto" }) }],
      ["A new tool", { typed: cells({ request: "call a taxi" }), added: TAXI }],
      ["No tool fits", { typed: cells({ request: "will it rain in Porto" }), withheld: ["weather"] }],
    ],
  },
  {
    name: "match",
    tab: "Match",
    title: "Match two records",
    text: "Is this shop's offer the same product as ours?",
    file: "products.csv",
    url: products,
    guide: "match-and-rank",
    setup: {},
    tries: [
      ["The same", { typed: cells({ ...KETTLE, offer: "Kettle NORVIK KT450, white", offer_price: "42" }) }],
      ["A near miss", { typed: cells({ ...KETTLE, offer: "Norvik KT-470 kettle 1.2 l", offer_price: "39" }) }],
    ],
  },
  {
    name: "rank",
    tab: "Rank",
    title: "Rank search results",
    text: "Which of these fits the query best? This model goes by the words that they share.",
    file: "passages.csv",
    url: passages,
    guide: "match-and-rank",
    setup: {},
    tries: [
      ["A product", "leather walking boots", "Leather sandals|Walking boots in brown leather|A folding walking stick"],
      [
        "A question",
        "how long does bread keep",
        "Bread is made from flour and water.|Keep the receipt.|Fresh bread keeps for as long as four days.",
      ],
      ["Nothing fits", "violin lessons", "Leather sandals|Bread is made from flour and water."],
    ].map(([title, query, items]) => [
      title,
      { ranks: true, typed: cells({ query }), items: items.split("|").map((passage) => cells({ passage })) },
    ]),
  },
];

export const exampleNamed = (name?: string | null): Example | undefined => EXAMPLES.find((own) => own.name === name);

export const exampleLink = (example: string): string => link("train", { on: "table", example });

export const sourceOf = async ({ name, setup, file, url }: Example): Promise<Source> => ({
  file: await siteFile(url, file),
  encoding: "utf-8",
  example: { name, setup },
});
