# First build the plugin, which takes Rust: sluiceway build plugins/exif
description: Lists where each photo was taken. The sample photos are plain colours with made-up metadata.

params:
  photos: { type: path, default: photos }
  out: { type: path, default: out }

steps:
  photos:
    use: read
    with: { path: "${photos}", format: whole-file }
  metadata:
    use: ../../plugins/exif/plugin.wasm
  places:
    use: select
    with: { columns: [name, latitude, longitude] }
  table:
    use: write
    with: { path: "${out}/places.csv" }
  broken:
    use: write
    from: metadata.errors
    with: { path: "${out}/broken.jsonl" }
