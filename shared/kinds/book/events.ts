/** What a row of a book can say. */

export const ACTIONS = [
  "add",
  "cancel",
  "execute",
  "modify",
  "set",
  "clear",
  "gap",
  "trade",
  "fill",
  "none",
  "halt",
] as const;
export const SIDES = ["bid", "ask"] as const;

/** The columns that are null unless the vendor numbers its messages. */
export const NUMBERING = ["message", "previous", "shared"];

/** The columns that `links.ts` makes. They depend on where a file was cut. */
export const LINKS = [...NUMBERING, "unfinished"];

export type Action = (typeof ACTIONS)[number];

/** Each action's place in `ACTIONS`. */
export const ACTION = Object.fromEntries(ACTIONS.map((name, code) => [name, code])) as Record<Action, number>;

/** The values that a row may have, as bits. */
export const HAS = { side: 1, price: 2, size: 4, order: 8 } as const;

const { side, price, size, order } = HAS;
const REQUIRED: Partial<Record<Action, number>> = {
  add: side | price | size | order,
  cancel: order,
  execute: size | order,
  modify: side | price | size | order,
  set: side | price | size,
  trade: price | size,
};

/** By an action's code, the values that its row must have. */
export const NEEDS: Uint8Array = Uint8Array.from(ACTIONS, (action) => REQUIRED[action] ?? 0);

/** These change no book, so `extendedHours: drop` may leave them out. */
export function mayBeDropped(action: number): boolean {
  return action === ACTION.trade || action === ACTION.fill;
}

export function isTrade(action: number): boolean {
  return action === ACTION.trade || action === ACTION.fill || action === ACTION.execute;
}
