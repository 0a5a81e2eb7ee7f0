cases:
  - name: reads the camera, the time and a position on either side of zero
    types: { file: file }
    rows:
      - { file: ../../examples/photos/photos/reykjavik.jpg }
      - { file: ../../examples/photos/photos/sydney.jpg }
      - { file: ../../examples/photos/photos/indoors.jpg }
      - { file: ../../examples/photos/photos/broken.jpg }
    expect:
      out:
        - { latitude: 64.15, longitude: -21.95, image: { make: Example, model: Pinhole 1, orientation: 1, other: {} } }
        - { latitude: -33.85, longitude: 151.2, exif: { taken: 2024-06-21 12:30:00, other: {} } }
        - { latitude: null, longitude: null, gps: null }
      errors: [broken-image]

  - name: says how to read whole files
    rows: [{ name: sydney.jpg }]
    expect: { fails: no-file-column }
