steps:
  settings:
    use: read
    with: { path: settings.pairs, format: ./plugin.wasm }
  out:
    use: write
    with: { path: out/settings.csv }
