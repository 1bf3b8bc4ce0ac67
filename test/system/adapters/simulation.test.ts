import { afterAll, test } from "vitest";
import { awsPorts } from "../../../shared/hosts/aws/ports.ts";
import { makeStorage, startMoto } from "../../support/moto.ts";
import { loadProduct, seeds, simulate } from "../../support/simulation/simulate.ts";

const moto = await startMoto();
afterAll(moto.stop);
const product = await loadProduct();

const stories = Object.entries({ corrections: 4, decisions: 2, rebasing: 2 }).flatMap(([scenario, count]) =>
  seeds(count).map((seed) => [scenario, seed]),
);

test.each(stories)("overlapping and failing runs keep every invariant on S3 and DynamoDB: %s, seed %i", (...story) =>
  simulate(product, async () => awsPorts(await makeStorage()), ...story),
);
