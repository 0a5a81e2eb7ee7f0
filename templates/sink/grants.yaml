plugins:
  ./plugin.wasm:
    # While developing. Afterwards, put in the digest that `sluiceway build` prints.
    digest: any
    write: [./out]
