import { createRequire } from "node:module";

export const VERSION: string = createRequire(import.meta.url)("sluiceway/package.json").version;
