# sluiceway run pipeline.yaml --config config.mjs --state out/state
steps:
  lines: { use: log, with: { path: service.txt } }
  faults: { use: filter, with: { where: "text like 'ERROR%'" } }
  send: { use: outbox, with: { folder: out/faults } }
