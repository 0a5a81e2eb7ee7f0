cases:
  - name: keeps the last characters, and hides a short value whole
    with: { columns: [card] }
    rows: [{ card: 4111111111111111 }, { card: 1234 }, { card: Grüße😀 }, { card: null }]
    expect:
      out: [{ card: xxxxxxxxxxxx1111 }, { card: xxxx }, { card: xxüße😀 }, { card: null }]
