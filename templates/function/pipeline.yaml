steps:
  people:
    use: read
    with: { path: people.csv }
  cities:
    use: aggregate
    with:
      by: [city]
      functions: [./plugin.wasm]
      values: { age_spread: { fn: spread, column: age } }
  out:
    use: write
    with: { path: out/cities.csv }
