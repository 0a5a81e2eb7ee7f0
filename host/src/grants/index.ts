export {
  allowsColumns,
  deniedColumnProblem,
  deniesColumn,
  unmatchedColumnRules,
  unnamedColumnProblem,
} from "./columns.ts";
export { type Grant, type Grants, grantFor, hasSideEffects, NO_GRANTS, type Signer } from "./grant.ts";
export { describeRequests } from "./lines.ts";
export { parseGrants } from "./parse.ts";
export { missingGrants, unusedGrants } from "./requests.ts";
export type { GrantFile, PluginGrant } from "./schema.ts";
