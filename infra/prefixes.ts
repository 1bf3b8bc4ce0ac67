/** The parts of the bucket, for lifecycle rules and permissions. */
export const PREFIX = {
  inbox: "entrada/",
  raw: "crudo/",
  quarantine: "cuarentena/",
  history: "historial/",
  models: "modelos/",
  lake: "lago/",
  index: "indice/",
  iceberg: "iceberg/",
  /** Large parts of the manifest's entries. */
  docs: "manifiesto/",
  work: "trabajo/",
  /** Judged rows, which are most of `work`. */
  rows: "trabajo/.rows/",
  reports: "informes/",
  /** Athena's query results. */
  results: "resultados/",
} as const;
