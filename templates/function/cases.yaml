cases:
  - name: initial takes a whole character
    call: initial
    rows: [{ text: Ada }, { text: Émilie }, { text: null }]
    expect:
      out: [{ result: A }, { result: É }, { result: null }]

  - name: spread passes over nulls
    call: spread
    rows: [{ age: 36 }, { age: null }, { age: 85 }, { age: 41 }]
    expect:
      out: [{ result: 49 }]
