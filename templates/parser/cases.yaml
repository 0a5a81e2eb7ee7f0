cases:
  - name: reads a pair from each line and rejects a line without one
    text: |
      host = example.com

      nonsense
      query = a=b
    expect:
      out:
        - { key: host, value: example.com }
        - { key: query, value: a=b }
      errors: [no-separator]
