cases:
  - name: writes a table in which values stay text
    types: { age: int32 }
    rows:
      - { name: "<Ada> & co", age: 36 }
      - { name: Grace, age: null }
    expect:
      text: |
        <meta charset="utf-8">
        <table>
        <tr><th>name<th>age
        <tr><td>&lt;Ada> &amp; co<td>36
        <tr><td>Grace<td>
        </table>
