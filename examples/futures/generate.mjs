// Writes eight sessions of invented trades and quotes into vendor/. The same files every time.
import fs from "node:fs";
import { join } from "node:path";

function write(folder, date, lines) {
  const path = join(import.meta.dirname, "vendor", folder);
  fs.mkdirSync(path, { recursive: true });
  fs.writeFileSync(join(path, `${date}.csv`), `${lines.join("\n")}\n`);
}

let seed = 2025;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const upTo = (most) => Math.ceil(random() * most);

const MINUTE = 60_000;
const SESSIONS = [12, 13, 14, 17, 18, 19, 20, 21].map((day) => `2025-03-${day}`);

// June trades about 1% above March. Its volume overtakes March's on the session `moves`, and March ends on the 20th.
const roots = [
  { root: "ES", price: 5600, gap: 52, moves: "2025-03-17" },
  { root: "NQ", price: 19_500, gap: 205, moves: "2025-03-18" },
];

for (const date of SESSIONS) {
  // A session opens at 17:00 in Chicago on the evening before, and lasts 23 hours.
  const open = Date.parse(date) - 120 * MINUTE;
  const [trades, quotes] = [["symbol,ts,price,size"], ["symbol,ts,bid,ask,bid_size,ask_size"]];
  for (let minute = 0; minute < 23 * 60; minute += 5) {
    for (const own of roots) {
      const { root, gap, moves } = own;
      own.price += Math.round(((random() - 0.5) * own.price) / 250) / 4;
      const ts = new Date(open + minute * MINUTE + upTo(4 * MINUTE)).toISOString();
      const contracts = [
        [`${root}M5`, own.price + gap, date >= moves],
        ...(date < "2025-03-21" ? [[`${root}H5`, own.price, date < moves]] : []),
      ];
      for (const [symbol, price, isBusy] of contracts) {
        trades.push([symbol, ts, price, upTo(isBusy ? 40 : 15)].join());
        quotes.push([symbol, ts, price, price + upTo(isBusy ? 2 : 6) / 4, upTo(50), upTo(50)].join());
      }
      if (minute % 60 === 0) trades.push([`${root}H5-${root}M5`, ts, -gap, upTo(100)].join());
    }
  }
  write("trades", date, trades);
  write("quotes", date, quotes);
}
