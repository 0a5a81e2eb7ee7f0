// DuckDB's thread. DuckDB calls functions back on the thread that registered them and waits for the answer,
// which the main thread could not give without stopping the watchdog.
import { serve } from "../../sandbox/port.ts";
import type { Database } from "./database.ts";
import type { DatabaseSpec, Requests } from "./messages.ts";

let database: Database | undefined;

serve(async ([method, ...args]: [keyof Requests, ...unknown[]], transfer) => {
  try {
    if (method === "open") {
      database = await (await import("./database.ts")).Database.open(args[0] as DatabaseSpec);
      return await database.prepare();
    }
    const result: unknown = database && (await Reflect.apply(database[method], database, args));
    if (method === "close") database = undefined;
    if (result instanceof Uint8Array) transfer.push(result.buffer as ArrayBuffer);
    return result;
  } catch (error) {
    throw database ? await database.explain(error) : error;
  }
});
