import { it } from "vitest";
import { monitored } from "./monitored.ts";

it("x", async () => {
  const lake = monitored({ to: "2025-06-28" });
  const o = await lake.night(100, (bar, at) => (at >= 80 ? { ...bar, volume: bar.volume * 100 } : bar));
  console.log(JSON.stringify(o), (await lake.rows("watch")).slice(-24).map(JSON.stringify).join("\n"));
}, 100000);
