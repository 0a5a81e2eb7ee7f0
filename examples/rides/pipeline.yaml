# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: Masks card numbers, sets aside rides with a broken time, and adds tax to the total.

params:
  input: { type: path, default: rides.csv }
  out: { type: path, default: out }
  tax: { type: number, default: 17.5 }

steps:
  rides:
    use: read
    with: { path: "${input}" }
  masked:
    use: mask
    with: { columns: [credit_card], keep: 4 }
  typed:
    use: cast
    with: { types: { pickup_datetime: timestamp } }
  taxed:
    use: add-percent
    with: { column: total_amount, percent: "${tax}", into: total_with_tax }
  clean:
    use: write
    with: { path: "${out}/clean.csv" }
  rejects:
    use: write
    from: typed.errors
    with: { path: "${out}/rejects.jsonl" }
