import { packFloats, Steps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Claim, Ledger, Part } from "./provenance.ts";

/** The stored form: a column for each field of the claims, since a daily history has a claim per row. */
export interface PackedLedger {
  parts: Part[];
  symbols: string[];
  claims: Record<"symbol" | "session" | "topic" | "part" | "rows" | "grade" | "loaded", number[]> &
    Record<"hash" | "level" | "volume", string>;
  openings?: [claim: number, opening: number][];
}

/** Takes a ledger's parts and claims one by one, so that nobody need hold them all. */
export class LedgerPacker {
  private readonly parts = new Map<Part, number>();
  private readonly symbols = new Map<string, number>();
  private readonly steps = {
    symbol: new Steps(),
    session: new Steps(),
    topic: new Steps(),
    part: new Steps(),
    rows: new Steps(),
    grade: new Steps(),
    loaded: new Steps(),
  };
  private readonly hashes: number[] = [];
  private readonly levels: number[] = [];
  private readonly volumes: number[] = [];
  private readonly openings: [number, number][] = [];

  addPart(part: Part): void {
    this.parts.set(part, this.parts.size);
  }

  /** `loaded` are some of `claims`, in their order. */
  addClaims(claims: Claim[], loaded: Claim[]): void {
    const { steps, symbols } = this;
    let [symbol, part, next] = [0, 0, 0];
    let before: Claim | undefined;
    for (const claim of claims) {
      if (claim.part !== before?.part) part = this.parts.get(claim.part)!;
      if (claim.symbol !== before?.symbol) {
        symbol = symbols.get(claim.symbol) ?? symbols.size;
        symbols.set(claim.symbol, symbol);
      }
      const isLoaded = next < loaded.length && claim === loaded[next];
      if (isLoaded) next++;
      steps.symbol.add(symbol);
      steps.session.add(claim.session);
      steps.topic.add(claim.topic);
      steps.part.add(part);
      steps.rows.add(claim.rows);
      steps.grade.add(claim.grade);
      steps.loaded.add(isLoaded ? 1 : 0);
      if (claim.opening !== undefined) this.openings.push([this.hashes.length, claim.opening]);
      this.hashes.push(claim.hash);
      this.levels.push(claim.level);
      this.volumes.push(claim.volume);
      before = claim;
    }
  }

  finish(): PackedLedger {
    const { symbol, session, topic, part, rows, grade, loaded } = this.steps;
    const claims = {
      symbol: symbol.pairs,
      session: session.pairs,
      topic: topic.pairs,
      part: part.pairs,
      rows: rows.pairs,
      grade: grade.pairs,
      loaded: loaded.pairs,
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

export function packLedger({ parts, claims, loaded }: Ledger): PackedLedger {
  const packer = new LedgerPacker();
  for (const part of parts) packer.addPart(part);
  packer.addClaims(claims, loaded);
  return packer.finish();
}

/** Base64 needs no escapes, and JSON.stringify would spend most of its time looking for them. */
export function ledgerJson({ claims: { hash, level, volume, ...steps }, ...rest }: PackedLedger): string {
  const floats = `"hash":"${hash}","level":"${level}","volume":"${volume}"`;
  return `${JSON.stringify({ ...rest, claims: steps }).slice(0, -2)},${floats}}}`;
}

export function unpackLedger({ parts, symbols, claims: packed, openings = [] }: PackedLedger): Ledger {
  const symbol = unpackSteps(packed.symbol);
  const session = unpackSteps(packed.session);
  const topic = unpackSteps(packed.topic);
  const part = unpackSteps(packed.part);
  const rows = unpackSteps(packed.rows);
  const grade = unpackSteps(packed.grade);
  const loaded = unpackSteps(packed.loaded);
  const hash = unpackFloats(Float64Array, packed.hash);
  const level = unpackFloats(Float32Array, packed.level);
  const volume = unpackFloats(Float32Array, packed.volume);
  const ledger: Ledger = { parts, claims: [], loaded: [] };
  for (let i = 0; i < symbol.length; i++) {
    const claim: Claim = {
      symbol: symbols[symbol[i]!]!,
      session: session[i]!,
      topic: topic[i]!,
      part: parts[part[i]!]!,
      hash: hash[i]!,
      rows: rows[i]!,
      grade: grade[i]!,
      level: level[i]!,
      volume: volume[i]!,
      values: undefined,
      start: 0,
    };
    ledger.claims.push(claim);
    if (loaded[i]) ledger.loaded.push(claim);
  }
  for (const [i, opening] of openings) ledger.claims[i]!.opening = opening;
  return ledger;
}
