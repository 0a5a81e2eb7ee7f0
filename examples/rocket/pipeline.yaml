# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: A custom source, an aggregate function of a plugin, and a sink that follows writer options.

steps:
  payments:
    use: generate
    with: { rows: 1000, seed: 7, partitions: 2 }
  cities:
    use: aggregate
    with:
      by: [city]
      functions: [functions]
      values:
        payments: { fn: count }
        total: { fn: sum, column: amount }
        typical: { fn: geometric_mean, column: amount }
  script:
    use: ./sql-script/plugin.wasm
    writer: { table: cities, mode: upsert, primary-key: [city], update-fields: [payments, total, typical] }
