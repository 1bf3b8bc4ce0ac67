# From futures ticks to a panel. Run `node generate.mjs` first, to make the files in vendor/.
lake: ./lake
inbox: ./vendor
datasets:
  ticks:
    kind: trades
    calendar: CME_EQUITY
    start: 2025-03-12
    end: 2025-03-21
    source: { type: files, path: "trades/{session}.csv" }
    where: { symbol: ["ES??", "NQ??"] } # not the spreads, whose prices may be negative
  top:
    kind: quotes
    calendar: CME_EQUITY
    start: 2025-03-12
    end: 2025-03-21
    source: { type: files, path: "quotes/{session}.csv" }

  bars:
    kind: resample
    from: ticks
    interval: 30m

  series:
    kind: continuous
    from: bars
    contracts: { ES: "ES??", NQ: "NQ??" }

  panel:
    kind: research
    from: series
    calendars: XNYS # only while New York's stocks trade too
    latency: 500ms
    features:
      held: { sql: contract }
      ret_1: { return: 1 }
      trend: { sql: "close / avg(close) over (w rows 12 preceding)", minObservations: 13 }
      spread: { asof: top, column: spread, tolerance: { default: 20m, ES: 10m } }
      imbalance: { asof: top, column: imbalance, tolerance: 10m }
    labels:
      fwd_2: { horizon: 2 }
