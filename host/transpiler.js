// The process in which jco runs; see src/sandbox/transpiler.ts. It is a file of its own, outside the
// bundle, so that it starts the same way from the sources and from the package.
import { transpileBytes } from "#jco/transpile";
import { componentEmbed, componentNew } from "#jco/wasm-tools";

const jobs = {
  /** @param {{ witSource: string, world: string }} wit */
  stub: async (wit) => componentNew(await componentEmbed({ ...wit, dummy: true })),
  /** @param {{ bytes: Uint8Array, options: import("@bytecodealliance/jco-transpile").TranspilationOptions }} input */
  transpile: ({ bytes, options }) => transpileBytes(bytes, options),
};

process.on("message", ({ job, input }) =>
  jobs[job](input).then(
    (value) => process.send({ value }),
    (error) => process.send({ error: String(error?.message ?? error) }),
  ),
);
