# One symbol of five-minute bars, a file per session. `npx cdk synth` uses it unless told otherwise.
lake: ./lake
inbox: ./vendor
aws: { stack: barlake }
datasets:
  nova_5min:
    kind: bars
    interval: 5m
    calendar: XNYS
    start: 2025-06-16
    source:
      type: files
      path: "{symbol}_{session}.csv"
