# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: A filter with a reject flow, a lookup flow, and steps that are triggered by how others ended.

params:
  city: { type: text, default: Miami }
  out: { type: path, default: out }

steps:
  cities:
    use: read
    with: { path: cities.csv }
  people:
    use: read
    with: { path: people.csv }
  locals:
    use: filter
    with: { column: city, value: "${city}" }
  named:
    use: split
    with: { column: person, delimiter: " ", into: [first_name, last_name] }
  placed:
    use: lookup
    from: { in: named, table: cities }
    with: { column: city }
  saved:
    use: write
    with: { path: "${out}/locals.csv" }
  others:
    use: log
    from: locals.rest

  announce:
    use: notify
    after: [saved]
    if: saved.rows > 0
    with: { message: "Saved {saved.rows} people." }
  alarm:
    use: notify
    after: [saved.failed]
    with: { message: "Nobody was saved.", level: error }
