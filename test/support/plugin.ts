import { isAbsolute } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";

/** Builds an AssemblyScript plugin, named from the checkout's root, and gives the path of its cached component. */
export async function buildFixture(path: string): Promise<string> {
  return (await buildAssemblyScript(isAbsolute(path) ? path : packagePath(path))).path;
}
