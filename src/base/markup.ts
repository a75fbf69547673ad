import { escape as escapeHtml } from "html-escaper";

/** Markup that is safe to put in a page. Anything else that goes through `html` is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

export function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === undefined) return "";
  return escapeHtml(String(content));
}

export const html = (parts: TemplateStringsArray, ...values: Content[]): Markup =>
  new Markup(parts.reduce((text, part, index) => text + render(values[index - 1]) + part));
