plugins:
  ./sql-script/plugin.wasm:
    digest: any # for a plugin that you did not build yourself, give its digest
    write: [./out]
