steps:
  people:
    use: read
    with: { path: people.csv }
  listed:
    use: ./plugin.wasm
    with: { column: name }
