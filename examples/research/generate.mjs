// Writes half a year of invented trades and reference data into vendor/. The same files every time.
import fs from "node:fs";
import { join } from "node:path";

const vendor = join(import.meta.dirname, "vendor");
fs.mkdirSync(join(vendor, "trades"), { recursive: true });
const write = (name, lines) => fs.writeFileSync(join(vendor, name), `${lines.join("\n")}\n`);

let seed = 2025;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

const HOLIDAYS = ["2025-01-09", "2025-01-20", "2025-02-17", "2025-04-18", "2025-05-26", "2025-06-19"];
const DAY = 86_400_000;
const stocks = [..."ABCDEFGHIJKL"].map((letter, i) => ({ id: 100 + i, symbol: `X${letter}`, price: 40 + 10 * i }));

// XA splits four for one, XB becomes XNEW, and XL leaves the universe.
for (let day = Date.parse("2025-01-02"); day <= Date.parse("2025-06-30"); day += DAY) {
  const date = new Date(day).toISOString().slice(0, 10);
  if (new Date(day).getUTCDay() % 6 === 0 || HOLIDAYS.includes(date)) continue;
  if (date === "2025-03-17") stocks[0].price /= 4;
  const open = Date.parse(`${date}T${date < "2025-03-09" ? 14 : 13}:30:00Z`);
  const trades = stocks.flatMap((stock) => {
    const symbol = stock.symbol === "XB" && date >= "2025-04-01" ? "XNEW" : stock.symbol;
    const count = 20 + Math.floor(random() * 20);
    return Array.from({ length: count }, (_, i) => {
      stock.price *= 1 + (random() - 0.5) / 100;
      const time = new Date(open + Math.floor(((i + random()) / count) * 390 * 60_000));
      return [symbol, time.toISOString(), stock.price.toFixed(2), 100 * Math.ceil(random() * 9)].join();
    });
  });
  write(`trades/${date}.csv`, ["symbol,ts,price,size", ...trades]);
}

write("actions.csv", ["symbol,ex_date,type,value", "XA,2025-03-17,split,4", "XNEW,2025-05-12,dividend,0.25"]);
write("securities.csv", [
  "security_id,symbol,valid_from,valid_to",
  ...stocks.map(({ id, symbol }) => `${id},${symbol},2020-01-02,${symbol === "XB" ? "2025-03-31" : ""}`),
  "101,XNEW,2025-04-01,",
]);
write("members.csv", [
  "symbol,valid_from,valid_to",
  ...stocks.map(({ symbol }) => `${symbol},2020-01-02,${{ XB: "2025-03-31", XL: "2025-05-30" }[symbol] ?? ""}`),
  "XNEW,2025-04-01,",
]);
write("filings.csv", [
  "symbol,period_end,filed_at,field,value,period",
  ...stocks.flatMap(({ symbol }) => [
    `${symbol},2024-12-31,2025-02-04,net_income,${Math.round(random() * 1e6)},Q4`,
    `${symbol === "XB" ? "XNEW" : symbol},2025-03-31,2025-05-06,net_income,${Math.round(random() * 1e6)},Q1`,
  ]),
]);
