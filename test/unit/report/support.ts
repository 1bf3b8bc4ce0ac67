import { parseHTML } from "linkedom";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { makeReport } from "../../../shared/report/report.ts";
import { csv, edited, intraday, sessions } from "../../support/bars.ts";
import { intradayDataset, project } from "../../support/project.ts";

/** The report of every dataset, `copies` times over, with its page parsed. */
export async function reportOf(own, { copies = 1, ...options } = {}) {
  const report = await own.withLake(({ ports, config }) => {
    const datasets = [...config.datasets].map(([name, settings]) => openDataset(name, settings));
    return makeReport(ports, Array(copies).fill(datasets).flat(), options);
  });
  const { document } = parseHTML(report.html);
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent.trim());
  return { ...report, document, texts };
}

export const novaFile = (date) => `NOVA_${date}.csv`;

/** 18 sessions: one with a repeated row, one a bar short, one with a high below its close, and one never sent. */
export async function nova() {
  const own = project({ datasets: { nova_5min: intradayDataset({ end: "2025-07-11" }) } });
  const defects = {
    "2025-06-24": (bars) => bars.toSpliced(10, 0, bars[10]),
    "2025-06-26": (bars) => bars.toSpliced(40, 1),
    "2025-07-01": (bars) => edited(bars, 5, { high: 99.5 }),
  };
  for (const date of sessions("2025-06-16", "2025-07-11")) {
    const bars = intraday("NOVA", date);
    if (date !== "2025-07-08") own.write(novaFile(date), csv(defects[date]?.(bars) ?? bars));
  }
  own.setClock("2025-07-11T23:00:00Z");
  await own.run();
  return own;
}
