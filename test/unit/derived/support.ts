import { partitionLog } from "../../../shared/dataset/logs.ts";
import { listHeads } from "../../../shared/store/commit.ts";
import { csv, intraday } from "../../support/bars.ts";
import { intradayDataset, project } from "../../support/project.ts";

export const DAYS = ["2025-06-27", "2025-06-30", "2025-07-01"];

/** Five-minute bars of NOVA on three sessions in two months, as `bars`, and whatever is derived from them. */
export function barsProject(derived) {
  const withDerived = (others) => ({
    datasets: { bars: intradayDataset({ start: DAYS[0], end: DAYS[2] }), ...others },
  });
  const lake = project(withDerived(derived));
  const deliver = (day, seed = 0) => lake.write(`NOVA_${day}.csv`, csv(intraday("NOVA", day, { seed })));
  for (const day of DAYS) deliver(day);
  return {
    ...lake,
    deliver,
    derive: (others) => lake.configure(withDerived(others)),
    /** Each partition's last `seq` and `revision`. */
    heads: (dataset) =>
      lake.withLake(async ({ ports }) => {
        const heads = [...(await listHeads(ports, partitionLog(dataset))).values()];
        return Object.fromEntries(heads.map(({ name, seq, body }) => [name, [seq, body.revision]]));
      }),
  };
}

export const resampled = (from, interval, keys = {}) => ({ kind: "resample", from, interval, ...keys });
export const query = (text) => ({ kind: "sql", query: text });
