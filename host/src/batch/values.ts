// Columns to and from JavaScript values, which docs/values.md lists by type.
export { columnFromValues } from "./values/from-values.ts";
export { columnToValues } from "./values/to-values.ts";
