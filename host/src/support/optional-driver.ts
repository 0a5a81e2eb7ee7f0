import { usageError } from "./errors.ts";

/** Awaits the import of a package that is not installed with Sluiceway. */
export function optionalDriver<Driver>(loading: Promise<Driver>, packages: string): Promise<Driver> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw usageError(
      "driver-missing",
      `this step needs a driver that is not installed: run \`npm install ${packages}\`.`,
    );
  });
}
