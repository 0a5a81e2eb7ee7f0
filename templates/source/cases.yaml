cases:
  - name: counts from one
    with: { rows: 3 }
    expect:
      out:
        - { number: 1, square: 1 }
        - { number: 2, square: 4 }
        - { number: 3, square: 9 }
