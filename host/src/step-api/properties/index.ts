export { type CheckedProperties, checkProperties, reachesOut } from "./check.ts";
export { type JsonSchema, propertiesReference, propertiesSchema, propertyRows } from "./describe.ts";
