/**
 * A real process that runs a lake: `worker CONFIG [KILL_AT]`. It prints how many points it passed at which it
 * could have died, and sends itself SIGKILL at the one numbered KILL_AT.
 */

import fs from "node:fs";
import { openLake } from "../../../shared/hosts/lake.ts";

const [config, killAt] = process.argv.slice(2);
let points = 0;

function mortal(object, names) {
  const pass = () => ++points === Number(killAt) && process.kill(process.pid, "SIGKILL");
  for (const name of names) {
    const real = object[name];
    object[name] = (...args) => {
      pass();
      const result = real(...args);
      pass();
      return result;
    };
  }
}

// Those that publish are called while the database's write lock is held.
mortal(fs, ["writeFileSync", "renameSync", "rmSync"]);
const lake = await openLake({ config });
mortal(lake.ports.manifest, ["append"]);
await lake.run();
lake.close();
console.log(points);
