# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: Routes card payments, names and masks the cards, keeps error records, and checks whole files.

params:
  out: { type: path, default: out }

steps:
  rides:
    use: read
    with: { path: ../rides/rides.csv }
  typed:
    use: cast
    with: { types: { pickup_datetime: timestamp } }
  paid:
    use: filter
    with: { column: payment_type, value: CRD }
  named:
    use: card-type
    with: { column: credit_card }
  masked:
    use: mask
    with: { columns: [credit_card] }
  cards:
    use: write
    with: { path: "${out}/cards.csv" }

  without-cards:
    use: select
    from: paid.rest
    with: { drop: [credit_card] }
  cash:
    use: write
    with: { path: "${out}/cash.csv" }

  reasons:
    use: select
    from: typed.errors
    with: { columns: [medallion, _error.code, _error.message] }
  errors:
    use: write
    with: { path: "${out}/errors.jsonl" }

  files:
    use: read
    with: { path: ../rides/*.csv, format: whole-file }
  summed:
    use: ./checksum/plugin.wasm
    with: { facts: [crc32, lines] }
  listed:
    use: select
    with: { columns: [name, size, crc32, lines] }
  checksums:
    use: write
    with: { path: "${out}/checksums.csv" }
