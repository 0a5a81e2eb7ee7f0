// Bundled apart, as `#jco/wasm-tools`: see scripts/build-jco.ts.
export { componentEmbed, componentNew } from "@bytecodealliance/jco-transpile/wasm-tools";
