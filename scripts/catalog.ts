import { existsSync } from "node:fs";
import { createHost } from "../host/src/host.ts";
import { packagePath } from "../host/src/support/paths.ts";

/** The host steps and plugins that ship, by name. The user's installed plugins are left out. */
export async function bundledSteps() {
  const host = await createHost({ workers: 1 });
  const catalog = await host.catalog();
  await host.close();
  const ships = catalog.filter((step) => step.host || existsSync(packagePath("dist/plugins", step.use)));
  return ships.sort((a, b) => (a.use < b.use ? -1 : 1));
}
