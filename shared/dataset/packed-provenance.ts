import { packFloats, Steps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Part, Provenance, SliceVersion } from "./provenance.ts";

/** `grade` is a version's status. */
const INTEGER_COLUMNS = ["symbol", "session", "topic", "part", "rows", "grade", "loaded"] as const;
type Integers<T> = Record<(typeof INTEGER_COLUMNS)[number], T>;

function integers<T>(make: (column: keyof Integers<T>) => T): Integers<T> {
  return Object.fromEntries(INTEGER_COLUMNS.map((column) => [column, make(column)])) as Integers<T>;
}

/** The stored form: a column for each field of the versions, since a daily history has a version per row. */
export interface PackedProvenance {
  parts: Part[];
  symbols: string[];
  /** The slice versions. */
  claims: Integers<number[]> & Record<"hash" | "level" | "volume", string>;
  openings?: [version: number, opening: number][];
}

/** Takes a provenance's parts and versions one by one, so that nobody need hold them all. */
export class ProvenancePacker {
  private readonly parts = new Map<Part, number>();
  private readonly symbols = new Map<string, number>();
  private readonly steps = integers(() => new Steps());
  private readonly hashes: number[] = [];
  private readonly levels: number[] = [];
  private readonly volumes: number[] = [];
  private readonly openings: [number, number][] = [];

  addPart(part: Part): void {
    this.parts.set(part, this.parts.size);
  }

  /** `loaded` are some of `versions`, in their order. */
  addVersions(versions: SliceVersion[], loaded: SliceVersion[]): void {
    const { steps, symbols } = this;
    let [symbol, part, next] = [0, 0, 0];
    let before: SliceVersion | undefined;
    for (const version of versions) {
      if (version.part !== before?.part) part = this.parts.get(version.part)!;
      if (version.symbol !== before?.symbol) {
        symbol = symbols.get(version.symbol) ?? symbols.size;
        symbols.set(version.symbol, symbol);
      }
      const isLoaded = next < loaded.length && version === loaded[next];
      if (isLoaded) next++;
      steps.symbol.add(symbol);
      steps.session.add(version.session);
      steps.topic.add(version.topic);
      steps.part.add(part);
      steps.rows.add(version.rows);
      steps.grade.add(version.status);
      steps.loaded.add(isLoaded ? 1 : 0);
      if (version.opening !== undefined) this.openings.push([this.hashes.length, version.opening]);
      this.hashes.push(version.hash);
      this.levels.push(version.level);
      this.volumes.push(version.volume);
      before = version;
    }
  }

  finish(): PackedProvenance {
    const claims = {
      ...integers((column) => this.steps[column].pairs),
      hash: packFloats(Float64Array, this.hashes),
      level: packFloats(Float32Array, this.levels),
      volume: packFloats(Float32Array, this.volumes),
    };
    return {
      parts: [...this.parts.keys()],
      symbols: [...this.symbols.keys()],
      claims,
      ...(this.openings.length > 0 && { openings: this.openings }),
    };
  }
}

export function packProvenance({ parts, versions, loaded }: Provenance): PackedProvenance {
  const packer = new ProvenancePacker();
  for (const part of parts) packer.addPart(part);
  packer.addVersions(versions, loaded);
  return packer.finish();
}

/** Base64 needs no escapes, and JSON.stringify would spend most of its time looking for them. */
export function provenanceJson({ claims: { hash, level, volume, ...steps }, ...rest }: PackedProvenance): string {
  const floats = `"hash":"${hash}","level":"${level}","volume":"${volume}"`;
  return `${JSON.stringify({ ...rest, claims: steps }).slice(0, -2)},${floats}}}`;
}

export function unpackProvenance({ parts, symbols, claims: packed, openings = [] }: PackedProvenance): Provenance {
  const { symbol, session, topic, part, rows, grade, loaded } = integers((column) => unpackSteps(packed[column]));
  const hash = unpackFloats(Float64Array, packed.hash);
  const level = unpackFloats(Float32Array, packed.level);
  const volume = unpackFloats(Float32Array, packed.volume);
  const provenance: Provenance = { parts, versions: [], loaded: [] };
  for (let i = 0; i < symbol.length; i++) {
    const version: SliceVersion = {
      symbol: symbols[symbol[i]!]!,
      session: session[i]!,
      topic: topic[i]!,
      part: parts[part[i]!]!,
      hash: hash[i]!,
      rows: rows[i]!,
      status: grade[i]!,
      level: level[i]!,
      volume: volume[i]!,
      values: undefined,
      start: 0,
    };
    provenance.versions.push(version);
    if (loaded[i]) provenance.loaded.push(version);
  }
  for (const [i, opening] of openings) provenance.versions[i]!.opening = opening;
  return provenance;
}
