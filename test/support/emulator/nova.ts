/** The NOVA story: 18 sessions of five-minute bars, three of them broken and one never sent. */

import { csv, edited, intraday, sessions } from "../bars.ts";
import { intradayDataset } from "../project.ts";

export const SESSIONS = sessions("2025-06-16", "2025-07-11");
export const LAST_NIGHT = "2025-07-11T22:30:00Z";

export const novaConfig = (keys = {}) => ({ datasets: { nova: intradayDataset({ end: "2025-07-11", ...keys }) } });
export const fileOf = (session, options) => [`NOVA_${session}.csv`, csv(intraday("NOVA", session, options))];

const DEFECTS = {
  "2025-06-24": (bars) => bars.toSpliced(10, 0, bars[10]),
  "2025-06-26": (bars) => bars.toSpliced(40, 1),
  "2025-07-01": (bars) => edited(bars, 5, { high: bars[5].low - 1 }),
  "2025-07-08": () => null,
};

/** As `[name, text]`. */
export const FIRST_FILES = SESSIONS.flatMap((session) => {
  const bars = (DEFECTS[session] ?? ((same) => same))(intraday("NOVA", session));
  return bars ? [[`NOVA_${session}.csv`, csv(bars)]] : [];
});

export const CORRECTIONS = Object.keys(DEFECTS).map((session) => fileOf(session));

/** Loaded, unchanged, quarantined, unpublished. */
export const counts = ({ loaded, unchanged, quarantined, unpublished }) => [
  loaded,
  unchanged,
  quarantined,
  unpublished,
];
