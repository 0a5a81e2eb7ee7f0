steps:
  squares:
    use: ./plugin.wasm
    with: { rows: 5 }
  out:
    use: write
    with: { path: out/squares.csv }
