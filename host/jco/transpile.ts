// Bundled apart, as `#jco/transpile`: see scripts/build-jco.ts.
export { transpileBytes } from "@bytecodealliance/jco-transpile";
