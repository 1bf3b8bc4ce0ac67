/** Markup that is safe to put in the page. Whatever is not `Html` is text, and is escaped. */

import { HIDDEN } from "../base/text.ts";

export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

/** `false` and `undefined` leave nothing, so that `condition && html`…`` reads well. */
export type Content = Html | string | number | false | undefined | Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, i) => part.replace(/\n\s*/g, "\n") + markupOf(values[i])).join(""));
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join("");
  if (content === false || content === undefined) return "";
  return String(content)
    .replace(HIDDEN, (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}
