/**
 * A helper with the bars of the contract held, as they traded, under their root's symbol. No later roll changes them, so
 * a panel reads these in place of the series.
 */

import { ALL_TIME } from "../../base/span.ts";
import { columnsOf } from "../../table/table.ts";
import { type Builder, type DerivedSettings, type Input, tablesByName } from "../kind.ts";
import { contractBars, isContractOf } from "./contracts.ts";
import type { Patterns } from "./names.ts";
import type { ContinuousSettings } from "./settings.ts";

export interface HeldSettings extends DerivedSettings {
  kind: "held-contracts";
  from: string;
  contracts: Patterns;
  rolls: string;
}

/**
 * In the first session of each new contract: the old one's price over the new one's, which is what a split's ratio is to
 * a share. It is 0 where either is not above zero.
 */
export const ROLL = "_roll";

export const CONTRACT = columnsOf({ contract: "text" });

export function heldOf({ name, settings, ...shape }: Input, rolls: Input, contracts: Patterns): HeldSettings {
  const columns = [...shape.table.columns, ...CONTRACT, ...columnsOf({ [ROLL]: "double" })];
  return {
    kind: "held-contracts",
    shape: { ...shape, prices: "raw", table: { columns, unit: shape.table.unit } },
    order: ["symbol", "ts"],
    inputs: { [name]: shape.table, ...tablesByName([rolls]) },
    from: name,
    contracts,
    rolls: rolls.name,
  };
}

/** The helper of a series, as an input of another dataset. */
export function heldInput(series: ContinuousSettings): Input {
  const { rolled, rolling, ...shape } = series.shape;
  return { ...shape, prices: "raw", table: series.inputs[series.held]!, name: series.held, settings: series };
}

export const held: Builder<HeldSettings> = {
  reads: ({ from, rolls }, span) => [
    { dataset: from, span },
    { dataset: rolls, span: ALL_TIME },
  ],
  isMadeFrom: isContractOf,

  compute: async (computation) => ({
    query: `
      select b.* replace (b._root as symbol), b.symbol as contract,
        case when b.session = r.first and r.old_close is not null
          then if(least(r.old_close, r.new_close) > 0, r.old_close / r.new_close, 0) end as ${ROLL}
      from (${await contractBars(computation)}) b
      asof join ${computation.view(computation.settings.rolls)} r on r.root = b._root and b.session >= r.first
      where r.contract_month = b._month and b.session <= coalesce(r.last, b.session)`,
  }),
};
