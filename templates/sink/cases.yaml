cases:
  - name: lists each value and rejects a null
    with: { column: name }
    rows:
      - { name: Ada }
      - { name: null }
      - { name: Grace }
    expect:
      files: { out/list.txt: "Ada\nGrace\n" }
      errors: [no-value]
      logs: [Saved out/list.txt.]
