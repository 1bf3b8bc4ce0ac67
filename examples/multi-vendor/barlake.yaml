# Three vendors of daily prices, one trusted bar out of them, and that bar adjusted for splits and dividends.
lake: ./lake
inbox: ./vendor
aws: { stack: barlake-multi-vendor }
datasets:
  actions:
    kind: actions
    prices: raw
    source: { type: files, path: "actions/*.csv" }

  alpha:
    kind: bars
    interval: 1d
    calendar: weekdays
    start: 2025-01-02
    end: 2025-06-30
    prices: raw
    actions: actions
    source: { type: files, path: "alpha/{symbol}.csv" }

  beta:
    kind: bars
    interval: 1d
    calendar: weekdays
    start: 2025-01-02
    end: 2025-06-30
    prices: split-adjusted
    adjustedAsOf: 2025-07-01
    rename: { stripSuffix: .us, upperCase: true }
    source: { type: files, path: "beta/{symbol}.csv" }

  gamma:
    kind: bars
    interval: 1d
    calendar: weekdays
    start: 2025-01-02
    end: 2025-06-30
    prices: raw
    actions: actions
    source: { type: files, path: gamma/prices.csv }

  golden:
    kind: golden
    from: [alpha, beta, gamma]
    actions: actions

  adjusted:
    kind: adjusted
    from: golden
    actions: actions
