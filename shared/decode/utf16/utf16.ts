import type { Wrapper } from "../stream.ts";

/** The UTF-16 that a file's byte-order mark names, if any. FF FE 00 00 is the mark of UTF-32. */
export function encodingOf([a, b, c, d]: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if (a === 0xfe && b === 0xff) return "utf-16be";
  return a === 0xff && b === 0xfe && !(c === 0 && d === 0) ? "utf-16le" : undefined;
}

/** Text with a byte-order mark, as UTF-8. What is not UTF-16 becomes U+FFFD, which spoils its own cell. */
export const utf16: Wrapper = {
  recognises: (head) => encodingOf(head) !== undefined,
  async *unwrap(chunks) {
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    for await (const chunk of chunks) {
      decoder ??= new TextDecoder(encodingOf(chunk) ?? "utf-16le");
      yield Buffer.from(decoder.decode(chunk, { stream: true }));
    }
    yield Buffer.from(decoder!.decode());
  },
};
