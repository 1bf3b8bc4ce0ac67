/** Control characters, and those that reorder a line. */
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Text from outside, made safe for one line of a terminal: control characters are spelt out. */
export function plain(text: string): string {
  return text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** As `plain`, keeping line breaks. */
export function plainLines(text: string): string {
  return text.split(/\r?\n/).map(plain).join("\n");
}
