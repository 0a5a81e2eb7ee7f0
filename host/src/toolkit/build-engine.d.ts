// What the build uses of the engine's API, beyond sandbox/wasm/engine.d.ts.
declare namespace WebAssembly.Module {
  function imports(module: Module): { module: string; name: string }[];
  function exports(module: Module): { name: string }[];
}
