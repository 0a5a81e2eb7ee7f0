// Runs a pipeline with state, and kills itself just before or after its nth file operation of some kind.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

const { pipeline, config, workers, operations, nth, after } = JSON.parse(process.argv[2]);
const handle = await fs.open(process.argv[1]);
const owners = { rename: fs, rm: fs, appendFile: fs, write: handle.constructor.prototype };
await handle.close();

let seen = 0;
for (const name of operations) {
  const owner = owners[name] ?? owners.write;
  const real = owner[name];
  owner[name] = async function (...args) {
    const fatal = ++seen === nth;
    if (fatal && !after) process.kill(process.pid, "SIGKILL");
    const result = await real.apply(this, args);
    if (fatal) process.kill(process.pid, "SIGKILL");
    return result;
  };
}
syncBuiltinESMExports();

const { createHost } = await import("sluiceway");
const own = config ? { ...(await import(config)).default, checkpointInterval: 0 } : {};
const host = await createHost({ workers, batchBytes: 32 * 1024, checkpointInterval: 10, ...own });
await host.run(pipeline, { state: "state" });
