/** A vendor that corrects, breaks, drops, deletes and reverts, and remembers all that it sent. */

import { csv, daily, edited, intraday, LAYOUT } from "../bars.ts";
import { memoryInbox } from "../memory.ts";

export const SYMBOLS = ["S1", "S2"];
/** Two months, so that daily bars have two partitions. */
export const SESSIONS = ["2025-06-27", "2025-06-30", "2025-07-01", "2025-07-02"];
/** Only this session is ever sent in the wrong units, which keeps the model of that rule short. */
const SPIKY = SESSIONS[1];

/** Names that differ only in numbers, so that the greater wins a conflict. S0 and 2099 stand for all symbols and dates. */
export const PATHS = [
  "1/{symbol}_{session}.csv",
  "2/S0_{session}.csv",
  "3/{symbol}_2099-01-01.csv",
  "4/S0_2099-01-01.csv",
];

/** A comment above the table makes a file large enough to be kept as a delta. */
export const PREAMBLE = `# ${"Not for redistribution. ".repeat(700)}\n`;

function chooseFile(next) {
  const [path, symbol, session] = [next.pick(PATHS), next.pick(SYMBOLS), next.pick(SESSIONS)];
  return {
    name: path.replace("{symbol}", symbol).replace("{session}", session),
    symbol: path.includes("{symbol}") ? symbol : undefined,
    session: path.includes("{session}") ? session : undefined,
    /** Each is a list of slices. An empty one is sent as an error page, or as a header alone. */
    versions: [],
    removed: false,
  };
}

export function makeVendor(next) {
  const [isDaily, versioned] = [next.chance(0.5), next.chance(0.5)];
  const inbox = memoryInbox({ versioned });
  const chosen = Array.from({ length: 1 + next.below(4) }, () => chooseFile(next));
  const files = [...new Map(chosen.map((file) => [file.name, file])).values()];

  function makeSlice(symbol, session, flaw) {
    const options = { minutes: 120, seed: next.below(4), price: flaw === "spike" ? 10_000 : 100 };
    let bars = isDaily ? daily(symbol, [session], options) : intraday(symbol, session, options);
    if (flaw === "ohlc") bars = edited(bars, 0, { high: 99 });
    if (flaw === "repeat") bars = [bars[0], ...bars];
    return { symbol, session, flaw, bars };
  }

  function changed(file) {
    const spots = (file.symbol ? [file.symbol] : SYMBOLS).flatMap((symbol) =>
      (file.session ? [file.session] : SESSIONS).map((session) => ({ symbol, session })),
    );
    const last = file.versions.findLast((slices) => slices.length > 0);
    const [target, change] = [next.pick(spots), next.pick(["correct", "correct", "correct", "break", "drop", "fail"])];
    if (change === "fail") return [];
    return spots.flatMap((spot) => {
      const { symbol, session } = spot;
      if (spot !== target) {
        return last?.filter((s) => s.symbol === symbol && s.session === session) ?? [makeSlice(symbol, session)];
      }
      if (change === "drop") return [];
      const flaw = session === SPIKY && next.chance(0.5) ? "spike" : next.pick(["ohlc", "repeat"]);
      return [makeSlice(symbol, session, change === "break" ? flaw : undefined)];
    });
  }

  function deliver(file, slices) {
    file.versions.push(slices);
    file.removed = false;
    const bars = slices.flatMap((slice) => slice.bars);
    const columns = LAYOUT[`${isDaily ? "daily" : "intraday"}${file.symbol ? "" : "Many"}`];
    const text = (file.session ? "" : PREAMBLE) + csv(bars, columns);
    inbox.write(file.name, bars.length === 0 && next.chance(0.5) ? "<html>Bad gateway</html>" : text);
  }

  let latest = files[0];
  for (const file of files) if (file === latest || next.chance(0.7)) deliver(file, changed(file));

  // Each does one thing, and says what.
  function send() {
    latest = next.pick(files);
    deliver(latest, changed(latest));
    return `sends ${latest.name}`;
  }
  function revert() {
    deliver(latest, latest.versions.at(-2) ?? latest.versions[0]);
    return `reverts ${latest.name}`;
  }
  function remove() {
    const file = next.pick(files);
    file.removed = true;
    inbox.remove(file.name);
    return `removes ${file.name}`;
  }
  const act = () => (next.chance(0.08) ? remove() : next.chance(0.3) ? revert() : send());
  return { inbox, files, versioned, interval: isDaily ? "1d" : "2h", send, revert, act };
}
