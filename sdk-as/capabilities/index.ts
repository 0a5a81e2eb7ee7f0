// What `import … from "sluiceway/sdk/capabilities"` gives. docs/capabilities.md is the reference.
export { Cache, Claimed, Scope } from "./cache";
export { Clock } from "./clock";
export { Entry, File } from "./files";
export { Method, Request, Response } from "./http";
export { Found, Items } from "./items";
export { LEVELS, Level, Log } from "./log";
export { Random } from "./random";
export { Reason, Refusal, recover } from "./refusal";
export { RowIndex } from "./row-index";
export { Settings } from "./settings";
export { Spill } from "./spill";
export { Template } from "./template";
export { Url } from "./url";
