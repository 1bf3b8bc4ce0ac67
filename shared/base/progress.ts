export interface Progress {
  dataset: string;
  stage: "reading files" | "writing partitions";
  done: number;
  total: number;
}
