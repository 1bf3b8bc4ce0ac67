/** Ridge regression on features that are ranked among the members at each time. */

import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { centredRanks } from "./ranks.ts";

export interface Ridge {
  alpha: number;
  intercept: number;
  weights: number[];
}

/** The sums of products of 1, the features and the label, as the lower triangle of a square matrix, row by row. */
export type Products = Float64Array;

export function noProducts(features: number): Products {
  return new Float64Array(((features + 2) * (features + 3)) / 2);
}

/** Over some rows of one time. */
export function productsOf(ranks: Float64Array[], label: Float64Array, rows: number[]): Products {
  const chosen = (values: Float64Array): Float64Array =>
    rows.length === values.length ? values : Float64Array.from(rows, (row) => values[row]!);
  const columns = [new Float64Array(rows.length).fill(1), ...ranks.map(chosen), chosen(label)];
  const products = noProducts(ranks.length);
  let at = 0;
  for (let i = 0; i < columns.length; i++) {
    for (let j = 0; j <= i; j++) products[at++] = dot(columns[i]!, columns[j]!);
  }
  return products;
}

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
  return total;
}

/** The intercept bears no penalty. Undefined if no feature ever tells two members apart. */
export function solveRidge(products: Products, features: number, alpha: number): Ridge | undefined {
  const at = (i: number, j: number): number => (i < j ? at(j, i) : products[(i * (i + 1)) / 2 + j]!);
  const [rows, label] = [at(0, 0), features + 1];
  const places = Array.from({ length: features }, (_, i) => i + 1);
  if (places.every((i) => at(i, i) === 0)) return undefined;
  const centred = (i: number, j: number): number => at(i, j) - (at(i, 0) * at(j, 0)) / rows;
  const left = new Matrix(places.map((i) => places.map((j) => centred(i, j) + (i === j ? alpha : 0))));
  const right = Matrix.columnVector(places.map((i) => centred(i, label)));
  const weights = new CholeskyDecomposition(left).solve(right).to1DArray();
  const intercept = weights.reduce((rest, weight, i) => rest - weight * at(i + 1, 0), at(label, 0)) / rows;
  return { alpha, intercept, weights };
}

export function ridgeScores({ intercept, weights }: Ridge, features: Float64Array[]): Float64Array {
  const scores = new Float64Array(features[0]!.length).fill(intercept);
  for (const [i, weight] of weights.entries()) {
    const ranks = centredRanks(features[i]!);
    for (let row = 0; row < scores.length; row++) scores[row]! += weight * ranks[row]!;
  }
  return scores;
}
