/** Parts, versions and ranges as JSON, a column for each field. Part of the stored format. */

import type { Stretch } from "../calendar/types.ts";
import { packFloats, packSteps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Assembly, Holding, Part, SliceRange, SliceVersion, Times } from "./provenance.ts";

export interface PackedParts {
  names: string[];
  seq: number[];
  read: number[];
  /** For the few that have more to them. */
  more?: [index: number, rest: Omit<Part, "name" | "seq" | "read">][];
}

export function packParts(parts: Part[]): PackedParts {
  const more: NonNullable<PackedParts["more"]> = [];
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i]!;
    const isNoted = part.sessions || part.isShare || part.dates || part.members || part.likeness || part.respelt;
    if (isPlain(part) && !isNoted && !part.lulls) continue;
    const { name, seq, read, ...rest } = part;
    more.push([i, rest]);
  }
  const names = parts.map(({ name }) => name);
  const [seq, read] = [packSteps(parts, (part) => part.seq), packSteps(parts, (part) => part.read)];
  return { names, seq, read, ...(more.length > 0 && { more }) };
}

/** Every row of it is in a slice, and no rule has anything to say. */
export function isPlain({ strays, dropped, findings }: Part): boolean {
  for (const _ in dropped) return false;
  return strays === 0 && findings.length === 0;
}

const PLAIN = { dropped: Object.freeze({}), findings: Object.freeze([]) as never[] };

export function unpackParts({ names, more = [], ...packed }: PackedParts): Part[] {
  const [seq, read] = [unpackSteps(packed.seq), unpackSteps(packed.read)];
  const { dropped, findings } = PLAIN;
  const parts = names.map((name, i): Part => ({ name, seq: seq[i]!, read: read[i]!, strays: 0, dropped, findings }));
  for (const [i, rest] of more) Object.assign(parts[i]!, rest);
  return parts;
}

/** Where each is, and whose. `symbol` and `part` count into lists that are kept beside it. */
type Places = Record<"symbol" | "session" | "part", number[]>;

/** A column that is left out is all zeros, so a later release may add one. `grade` is a version's status. */
export interface PackedVersions extends Places, Record<"topic" | "rows" | "grade" | "loaded", number[]> {
  hash: string;
  detail?: string;
  level: string;
  volume: string;
  times?: Record<Exclude<keyof Times, "gaps" | "head" | "middle" | "inMinutes" | "size" | "outside">, number[]>;
  shape?: string;
  head?: string;
  middle?: string;
  size?: string;
  outside?: number[][];
  inMinutes?: number[];
  lacking?: number[];
}

export interface PackedRanges extends Places {
  days: number[];
}

export interface PackedSlices {
  symbols: string[];
  /** The slice versions. */
  claims?: PackedVersions;
  openings?: [version: number, opening: number][];
  gaps?: [version: number, gaps: Stretch[]][];
  ranges?: PackedRanges;
}

/** A whole provenance as format 1 has it. */
export type Ledger = PackedSlices & { parts: Part[] };

/** `parts` must list those of the versions and ranges. */
export function packSlices(
  parts: Part[],
  versions: SliceVersion[],
  ranges: SliceRange[],
  isLoaded: (version: SliceVersion) => boolean,
): PackedSlices {
  const [partCodes, symbols] = [new Map<Part, number>(), new Map<string, number>()];
  for (const part of parts) partCodes.set(part, partCodes.size);
  const places = (holdings: Holding[]): Places => ({
    symbol: packSteps(holdings, ({ symbol }) => symbols.get(symbol) ?? symbols.set(symbol, symbols.size).size - 1),
    session: packSteps(holdings, ({ session }) => session),
    part: packSteps(holdings, ({ part }) => partCodes.get(part)!),
  });
  const claims = versions.length > 0 && {
    ...places(versions),
    topic: packSteps(versions, ({ topic }) => topic),
    rows: packSteps(versions, ({ rows }) => rows),
    grade: packSteps(versions, ({ status }) => status),
    loaded: packSteps(versions, (version) => Number(isLoaded(version))),
    hash: packFloats(Float64Array, versions, ({ hash }) => hash),
    ...(versions.some(({ detail }) => detail) && {
      detail: packFloats(Float64Array, versions, ({ detail }) => detail),
    }),
    level: packFloats(Float32Array, versions, ({ level }) => level),
    volume: packFloats(Float32Array, versions, ({ volume }) => volume),
    ...(versions.some(({ times }) => times) && {
      times: {
        first: packSteps(versions, ({ times }) => times?.first ?? 0),
        last: packSteps(versions, ({ times }) => times?.last ?? 0),
        atLast: packSteps(versions, ({ times }) => times?.atLast ?? 0),
        wait: packSteps(versions, ({ times }) => times?.wait ?? 0),
      },
    }),
    ...(versions.some(({ shape }) => shape) && {
      shape: packFloats(Float32Array, versions, ({ shape }) => shape ?? 0),
    }),
    ...(versions.some(({ times }) => times?.head) && {
      head: packFloats(Float64Array, versions, ({ times }) => times?.head ?? 0),
    }),
    ...(versions.some(({ times }) => times?.middle) && {
      middle: packFloats(Float64Array, versions, ({ times }) => times?.middle ?? 0),
    }),
    ...(versions.some(({ times }) => times?.size) && {
      size: packFloats(Float32Array, versions, ({ times }) => times?.size ?? 0),
    }),
    ...(versions.some(({ times }) => times?.outside) && {
      outside: [0, 1].map((side) => packSteps(versions, ({ times }) => times?.outside?.[side] ?? 0)),
    }),
    ...(versions.some(({ times }) => times?.inMinutes) && {
      inMinutes: packSteps(versions, ({ times }) => Number(times?.inMinutes ?? false)),
    }),
    ...(versions.some(({ lacking }) => lacking) && {
      lacking: packSteps(versions, ({ lacking }) => Number(lacking ?? false)),
    }),
  };
  const packedRanges = ranges.length > 0 && { ...places(ranges), days: packSteps(ranges, ({ days }) => days) };
  const openings: [number, number][] = [];
  const gaps: [number, Stretch[]][] = [];
  for (const [i, { opening, times }] of versions.entries()) {
    if (opening !== undefined) openings.push([i, opening]);
    if (times?.gaps) gaps.push([i, times.gaps]);
  }
  return {
    symbols: [...symbols.keys()],
    ...(claims && { claims }),
    ...(openings.length > 0 && { openings }),
    ...(gaps.length > 0 && { gaps }),
    ...(packedRanges && { ranges: packedRanges }),
  };
}

export function unpackVersions(
  parts: Part[],
  { symbols, claims, openings = [], gaps = [] }: PackedSlices,
): { versions: SliceVersion[]; loaded: SliceVersion[] } {
  if (!claims) return { versions: [], loaded: [] };
  const [symbol, session, part] = [unpackSteps(claims.symbol), unpackSteps(claims.session), unpackSteps(claims.part)];
  const [topic, rows] = [unpackSteps(claims.topic), unpackSteps(claims.rows)];
  const [grade, isLoaded] = [unpackSteps(claims.grade), unpackSteps(claims.loaded)];
  const [hash, detail] = [unpackFloats(Float64Array, claims.hash), unpackFloats(Float64Array, claims.detail ?? "")];
  const [level, volume] = [unpackFloats(Float32Array, claims.level), unpackFloats(Float32Array, claims.volume)];
  const [first, last, atLast, wait] = (["first", "last", "atLast", "wait"] as const).map((key) =>
    unpackSteps(claims.times?.[key] ?? []),
  );
  const lacking = unpackSteps(claims.lacking ?? []);
  const inMinutes = unpackSteps(claims.inMinutes ?? []);
  const shape = unpackFloats(Float32Array, claims.shape ?? "");
  const head = unpackFloats(Float64Array, claims.head ?? "");
  const middle = unpackFloats(Float64Array, claims.middle ?? "");
  const size = unpackFloats(Float32Array, claims.size ?? "");
  const [early, late] = claims.outside?.map(unpackSteps) ?? [];
  const versions: SliceVersion[] = [];
  for (let i = 0; i < symbol.length; i++) {
    versions.push({
      symbol: symbols[symbol[i]!]!,
      session: session[i]!,
      topic: topic[i]!,
      part: parts[part[i]!]!,
      hash: hash[i]!,
      detail: i < detail.length ? detail[i]! : 0,
      rows: rows[i]!,
      status: grade[i]!,
      level: level[i]!,
      volume: volume[i]!,
      values: undefined,
      start: 0,
      times:
        claims.times && atLast![i]
          ? { first: first![i]!, last: last![i]!, atLast: atLast![i]!, wait: wait![i] ?? 0 }
          : undefined,
      lacking: claims.lacking && lacking[i] === 1,
    });
    if (shape[i]) versions[i]!.shape = shape[i]!;
    if (head[i]) versions[i]!.times!.head = head[i]!;
    if (middle[i]) versions[i]!.times!.middle = middle[i]!;
    if (inMinutes[i]) versions[i]!.times!.inMinutes = true;
    if (size[i]) versions[i]!.times!.size = size[i]!;
    if (early?.[i] || late?.[i]) versions[i]!.times!.outside = [early![i]!, late![i]!];
  }
  for (const [i, opening] of openings) versions[i]!.opening = opening;
  for (const [i, own] of gaps) versions[i]!.times!.gaps = own;
  return { versions, loaded: versions.filter((_, i) => isLoaded[i]) };
}

export function unpackRanges(parts: Part[], { symbols, ranges: packed }: PackedSlices): SliceRange[] {
  if (!packed) return [];
  const [symbol, session, part] = [unpackSteps(packed.symbol), unpackSteps(packed.session), unpackSteps(packed.part)];
  const days = unpackSteps(packed.days);
  const ranges: SliceRange[] = [];
  for (let i = 0; i < symbol.length; i++) {
    let rows = 0;
    for (let mask = days[i]!; mask !== 0; mask &= mask - 1) rows++;
    ranges.push({
      symbol: symbols[symbol[i]!]!,
      session: session[i]!,
      topic: 0,
      part: parts[part[i]!]!,
      hash: Number.NaN,
      detail: Number.NaN,
      rows,
      days: days[i]!,
      values: undefined,
      start: 0,
    });
  }
  return ranges;
}

export interface PackedAssembled extends PackedSlices {
  assemblies: Assembly[];
}

export function packAssembled(
  assembled: SliceVersion[],
  isLoaded: (version: SliceVersion) => boolean,
): PackedAssembled {
  const assemblies = assembled.map(({ assembly }) => ({ ...assembly!, versions: undefined }));
  return {
    ...packSlices(
      assembled.map(({ part }) => part),
      assembled,
      [],
      isLoaded,
    ),
    assemblies,
  };
}

export function unpackAssembled(packed: PackedAssembled): { versions: SliceVersion[]; loaded: SliceVersion[] } {
  const found = unpackVersions(
    packed.assemblies.map(({ ingredients }) => partOf(ingredients[0]!)),
    packed,
  );
  for (const [i, version] of found.versions.entries()) version.assembly = { ...packed.assemblies[i]! };
  return found;
}

/** Stands for a delivery of which only the name and number matter. */
export function partOf({ name, seq }: Pick<Part, "name" | "seq">): Part {
  return { name, seq, read: 0, strays: 0, ...PLAIN };
}
