# From trades to a monitored prediction. Run `node generate.mjs` first, to make the files in vendor/.
lake: ./lake
inbox: ./vendor
datasets:
  ticks:
    kind: trades
    calendar: XNYS
    start: 2025-01-02
    end: 2025-06-30
    prices: raw
    source: { type: files, path: "trades/{session}.csv" }
  actions:
    kind: actions
    prices: raw
    source: { type: files, path: actions.csv }
  master:
    kind: securities
    source: { type: files, path: securities.csv }
  members:
    kind: universe
    source: { type: files, path: members.csv }
  filings:
    kind: fundamentals
    calendar: XNYS
    source: { type: files, path: filings.csv }

  daily:
    kind: resample
    from: ticks
    interval: 1d

  panel:
    kind: research
    from: daily
    securities: master
    universe: members
    actions: actions
    fundamentals: filings
    latency: 500ms
    features:
      ret_1: { return: 1 }
      ret_10: { return: 10 }
      momentum: { rank: ret_10 }
      vol_20: { volatility: 20 }
      income: { fundamental: net_income, lag: 1d, tolerance: 120d }
      busy: { sql: "trade_count / avg(trade_count) over (w rows 9 preceding)" }
    labels:
      fwd_2: { horizon: 2 }

  ranker:
    kind: model
    from: panel
    features: [ret_1, momentum, vol_20, busy]
    minSessions: 15
    retrain: 21
    embargo: 1d
  scores:
    kind: predictions
    from: ranker
  watch:
    kind: monitor
    from: scores
