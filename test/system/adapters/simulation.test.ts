import { afterAll, test } from "vitest";
import { awsPorts } from "../../../shared/hosts/aws/ports.ts";
import { makeStorage, startMoto } from "../../support/moto.ts";
import { loadProduct, seeds, simulate } from "../../support/simulation/simulate.ts";

const moto = await startMoto();
afterAll(moto.stop);
const product = await loadProduct();

test.each(seeds(4))("overlapping and failing runs keep every invariant on S3 and DynamoDB, seed %i", (seed) =>
  simulate(product, async () => awsPorts(await makeStorage()), seed),
);
