import type { Ports } from "../dataset/ports.ts";
import type { Settings } from "../dataset/settings.ts";
import type { Source } from "../dataset/source.ts";
import type { BucketConfig } from "../dataset/source-schema.ts";
import { openDataset } from "../kinds/kinds.ts";
import { apiSource } from "./api/source.ts";

/** The source that a dataset's settings name. Only `files` differs between a folder and AWS. */
export function openSource(ports: Ports, dataset: string, settings: Settings, files: () => Source): Source {
  const { source } = settings;
  if (source.type === "files") return files();
  return source.type === "s3" ? lazyBucket(source) : apiSource(ports, openDataset(dataset, settings));
}

function lazyBucket(config: BucketConfig): Source {
  let opened: Promise<Source> | undefined;
  const open = (): Promise<Source> => {
    opened ??= import("./s3/vendor-bucket.ts").then(({ vendorBucket }) => vendorBucket(config));
    return opened;
  };
  return {
    list: async (query) => (await open()).list(query),
    next: async (...args) => (await open()).next(...args),
    // A bucket's versions start with their time.
    writtenAt: Number.parseInt,
  };
}
