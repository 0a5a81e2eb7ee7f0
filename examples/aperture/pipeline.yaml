# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: A custom parser, a step that needs all its input, and an exporter with a second input.

params:
  out: { type: path, default: out }
  rate: { type: number, default: 5 }

steps:
  customers:
    use: read
    with: { path: ledger.sections, format: ./sections/plugin.wasm, table: customers }
  sales:
    use: read
    with: { path: ledger.sections, format: ./sections/plugin.wasm, table: sales, tags: { amount: [money] } }
  shares:
    use: ./share/plugin.wasm
    with: { column: amount }
  labelled:
    use: concat
    with: { columns: [row, item], into: label, delimiter: ". " }
  report:
    use: write
    with: { path: "${out}/shares.csv" }
  invoice:
    use: write
    from: { in: sales, customers: customers }
    with:
      path: "${out}/invoice.xml"
      format: ./invoice/plugin.wasm
      amount: amount
      customer: customer
      rate: "${rate}"
