# First build the plugin, which takes Rust: sluiceway build examples/rust-mask
description: Masks card numbers with a plugin written in Rust.

steps:
  rides:
    use: read
    with: { path: ../rides/rides.csv }
  masked:
    use: ./plugin.wasm
    with: { columns: [credit_card] }
  out:
    use: write
    with: { path: out/masked.csv }
