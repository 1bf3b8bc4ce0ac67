import { loadDataset, walkForward } from "barlake";

const { table, hash } = await loadDataset("panel");
console.log(`panel@${hash}: ${table.numRows} rows`);

for (const { train, test, testFrom } of walkForward(table, { folds: 3, embargo: "2d" })) {
  console.log(`train on ${train.length} rows, test on ${test.length} from ${testFrom}`);
}
