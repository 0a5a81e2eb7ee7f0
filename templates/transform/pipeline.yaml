steps:
  people:
    use: read
    with: { path: people.csv }
  greeted:
    use: ./plugin.wasm
    with: { column: name }
  out:
    use: write
    with: { path: out/greeted.csv }
