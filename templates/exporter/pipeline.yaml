steps:
  people:
    use: read
    with: { path: people.csv }
  out:
    use: write
    with: { path: out/people.html, format: ./plugin.wasm }
