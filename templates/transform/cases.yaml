cases:
  - name: greets each name and leaves a null alone
    with: { column: name }
    rows:
      - { name: Ada }
      - { name: null }
    expect:
      out:
        - { name: Ada, greeting: "Hello, Ada!" }
        - { name: null, greeting: null }

  - name: rejects a blank name
    with: { column: name, word: Hi }
    rows:
      - { name: " " }
      - { name: Grace }
    expect:
      out:
        - { greeting: "Hi, Grace!" }
      errors: [blank-name]
