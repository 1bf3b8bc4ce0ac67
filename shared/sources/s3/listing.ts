import pMap from "p-map";
import { REQUESTS_IN_FLIGHT } from "../../base/aws/client.ts";
import { groupBy } from "../../base/collections.ts";
import { byteOrder } from "../../base/text.ts";
import type { ListingQuery } from "../../dataset/source.ts";

/** One version of an object. */
export interface Version {
  key: string;
  /** Undefined where the bucket keeps no versions. */
  id: string | undefined;
  etag: string;
  modified: number;
  size: number;
}

export interface Page {
  /** In byte order of keys, and each key's newest first. */
  versions: Version[];
  /** Unless this is the last page: the last key on it, and how to go on from there. */
  rest?: { lastKey: string; next(): Promise<Page> } | undefined;
}

export interface PageRequest {
  prefix: string;
  /** Leave out what lies in folders below the prefix. */
  shallow?: boolean;
  limit?: number;
}

export type Lister = (request: PageRequest) => Promise<Page>;

/**
 * Visits every version under any of the prefixes, each key's newest first. It may visit a version twice, and keys under
 * none of them. To save requests it lists the start that the prefixes share, and splits them into groups only where
 * that takes more than a page. So 2,000 neighbouring names cost a few requests, and two in a vast folder cost three.
 */
export async function scan(
  list: Lister,
  query: Omit<ListingQuery, "wants">,
  visit: (version: Version) => void,
): Promise<void> {
  async function scanGroup(sorted: string[]): Promise<string[][]> {
    const prefix = sharedStart(sorted);
    let page = await list({ prefix, shallow: prefix.split("/").length > query.depth });
    page.versions.forEach(visit);
    while (page.rest && sorted[0] === prefix) {
      page = await page.rest.next();
      page.versions.forEach(visit);
    }
    const lastKey = page.rest?.lastKey;
    if (lastKey === undefined) return [];
    const left = sorted.filter((own) => lastKey.startsWith(own) || byteOrder(own, lastKey) > 0);
    return [...groupBy(left, (own) => own.codePointAt(prefix.length)).values()];
  }
  for (let groups = [query.prefixes.toSorted(byteOrder)].filter(({ length }) => length > 0); groups.length > 0; ) {
    groups = (await pMap(groups, scanGroup, { concurrency: REQUESTS_IN_FLIGHT })).flat();
  }
}

function sharedStart(sorted: string[]): string {
  const [first, last] = [[...sorted[0]!], [...sorted.at(-1)!]];
  const differs = first.findIndex((character, i) => character !== last[i]);
  return differs < 0 ? sorted[0]! : first.slice(0, differs).join("");
}
