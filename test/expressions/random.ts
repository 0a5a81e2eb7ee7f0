// Random expressions over random columns. Each is spelt twice, for `compute` and for DuckDB. The two spellings differ
// only where docs/expressions.md lists a difference.

/** Numbers from 0 up to 1, the same for the same seed. */
export function randomness(seed) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  return { next, below, pick: (items) => items[below(items.length)] };
}

const LETTERS = [..."aaabbcABZ019  ,-_%.\\\"'\n\téÉßİσςǆж日本😀\u00a0\u0301"];
const word = ({ below, pick }, most = 9) => Array.from({ length: below(most) }, () => pick(LETTERS)).join("");
export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

const digits = ({ below }, count) => Array.from({ length: count }, () => below(10)).join("");
const decimal = (r, whole, scale) =>
  `${r.pick(["", "", "-"])}${BigInt(digits(r, 1 + r.below(whole)))}.${digits(r, scale)}`;
const moment = (r) =>
  r.below(3) === 0
    ? r.pick([
        "1969-12-31T23:59:59.999999",
        "2024-02-29T00:00:00",
        "2021-01-03T12:00:00",
        "0500-03-01T01:00:00",
        "2000-01-31T23:30:00",
      ])
    : new Date((r.next() - 0.4) * 6e12).toISOString().slice(0, -1);
const json = (r, depth = 2) =>
  r.pick([
    () => r.pick([null, true, 0, -7, 2.5, 12345678901]),
    () => word(r),
    ...(depth ? [0, 1] : []).flatMap(() => [
      () => Array.from({ length: r.below(4) }, () => json(r, depth - 1)),
      () => Object.fromEntries(["a", "b", "c d", "é"].filter(() => r.below(3)).map((key) => [key, json(r, depth - 1)])),
    ]),
  ])();
const listOf = (r, item) => Array.from({ length: r.below(5) }, () => (r.below(6) ? item() : null));

/** By name: its type here, its type in DuckDB, and a value. */
export const COLUMNS = {
  n: ["int32", "integer", (r) => r.below(13) - 4],
  i: [
    "int64",
    "bigint",
    (r) => r.pick([0n, -1n, 2n ** 63n - 1n, 1n - 2n ** 63n, 2n ** 32n, BigInt(digits(r, 3)), -BigInt(digits(r, 10))]),
  ],
  price: ["decimal(10,2)", "decimal(10,2)", (r) => decimal(r, 4, 2)],
  rate: ["decimal(24,6)", "decimal(24,6)", (r) => decimal(r, 18, 6)],
  d: [
    "decimal(38,3)",
    "decimal(38,3)",
    (r) => r.pick(["0.000", "0.500", "-2.500", decimal(r, 3, 3), decimal(r, 17, 3), decimal(r, 34, 3)]),
  ],
  x: ["float64", "double", (r) => r.pick([0, 0.5, -2.5, 1e308, 5e-324, 2 ** 53, r.next(), (r.next() - 0.5) * 1e4])],
  odd: ["float64", "double", (r) => r.pick([Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0, 1])],
  s: ["text", "varchar", (r) => word(r)],
  long: [
    "text",
    "varchar",
    (r) =>
      r.pick([
        word(r, 60),
        word(r, 20).replace(/[^ -~]/gu, "a"),
        `Ride ${digits(r, 16)} to the Airport, ${digits(r, 2)}`,
      ]),
  ],
  numeral: ["text", "varchar", (r) => r.pick([digits(r, 4), ` -${digits(r, 2)} `, "abc", digits(r, 20)])],
  b: ["bool", "boolean", (r) => r.below(2) === 0],
  day: ["date", "date", (r) => moment(r).slice(0, 10)],
  ts: ["timestamp", "timestamp", moment],
  doc: ["text", "varchar", (r) => (r.below(12) ? JSON.stringify(json(r), null, r.below(2)) : "{oops")],
  words: ["list<text>", "varchar[]", (r) => listOf(r, () => word(r, 3))],
  counts: ["list<int64>", "bigint[]", (r) => listOf(r, () => BigInt(r.below(5)))],
};

/** A pattern in RE2's syntax. */
export function pattern(r, depth = 2) {
  const atom = () =>
    depth > 0 && r.below(4) === 0
      ? `(${r.pick(["", "", "?:", "?i:"])}${pattern(r, depth - 1)})`
      : r.pick(
          "a a b A é 日 σ , - . . \\d \\w \\s \\D \\W \\. [a-c] [^a] [^\\d,] [é-ж] [[:upper:]] \\p{L} \\P{Ll} \\x{1F600}".split(
            " ",
          ),
        );
  const piece = () => atom() + r.pick(["", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,3}", "{0,2}?"]);
  const branch = () =>
    r.pick(["", "", "", "", "^", "\\b"]) +
    Array.from({ length: 1 + r.below(2) }, piece).join("") +
    r.pick(["", "", "", "", "$"]);
  return Array.from({ length: 1 + Number(r.below(4) === 0) }, branch).join("|");
}

const UNITS = "microsecond millisecond second minute hour day week month quarter year".split(" ");
const WORDS = {
  compare: (r) => r.pick(["=", "<>", "<", "<=", ">", ">="]),
  not: (r) => r.pick(["", "not"]),
  unit: (r) => r.pick(UNITS),
  places: (r) => String(r.below(7) - 3),
  digit: (r) => String(r.below(10)),
  word: (r) => quoted(word(r, 3)),
  like: (r) => quoted(Array.from({ length: r.below(5) }, () => r.pick([..."%%%_aab é"])).join("")),
  regex: (r) => quoted(pattern(r)),
  group: (r) => quoted(`(${pattern(r, 1)})${r.pick(["", "?", ".", "b*"])}`),
  path: (r) => quoted(r.pick(["$", "$.a", "$.b[0]", '$."c d".a', "$[1]", "$[#-1]", "a", "é", "/a", "/0/b"])),
  format: (r) =>
    quoted(
      Array.from(
        { length: 3 },
        () => `%${r.pick("Y y m d H I M S p f g j a A b B u w V -d -m -H -j %".split(" "))}`,
      ).join(" "),
    ),
  zone: (r) => quoted(r.pick(["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"])),
};

/** `<type>` is any expression of that type. After `=>` comes DuckDB's spelling, with `$1` for the first of those. */
const rules = (text) => text.trim().split(/\s*(?:\n|;;)\s*/);
const choices = (type) =>
  rules(`
    case when <bool> then <${type}> else <${type}> end ;; case <small> when 1 then <${type}> when 2 then <${type}> end
    coalesce(<${type}>, <${type}>) ;; if(<bool>, <${type}>, null) ;; try(<${type}>)`);
const ordered = (type) => [
  ...choices(type),
  ...rules(
    `nullif(try(<${type}>), try(<${type}>)) ;; greatest(<${type}>, <${type}>) ;; least(<${type}>, null, <${type}>)`,
  ),
];
// DuckDB may compute the sides of `and` and `or` in any order, so neither is let fail.
const tests = (type) =>
  rules(`
    <${type}> <compare> <${type}> ;; <${type}> is <not> null ;; <${type}> is <not> distinct from <${type}>
    try(<${type}>) <not> between try(<${type}>) and try(<${type}>) ;; try(<${type}>) <not> in (try(<${type}>), try(<${type}>))`);
/** Where DuckDB makes NaN or an infinity, the row is rejected here. */
const finite = (text) =>
  rules(text).map((rule) => {
    let count = 0;
    return `try(${rule}) => finite(${rule.replace(/<\w+>/g, () => `$${++count}`)})`;
  });

const GRAMMAR = {
  small: { leaves: ["n", "n", "<places>", "<digit>"], rules: rules("<int> % 7 ;; length(<text>)") },
  int: {
    leaves: ["i", "n", "<digit>", "1000003"],
    rules: [
      ...ordered("int"),
      ...rules(`
        <int> + <int> ;; <int> - <int> ;; <int> * <int> ;; <int> // <int> ;; <int> % <int> ;; - <int> ;; abs(<int>)
        sign(<int>) ;; sign(<decimal>) ;; sign(<float>) ;; round(<int> % 100000, <places>) ;; mod(<int>, <small>)
        cast(<decimal> as bigint) ;; cast(<float> as bigint) ;; try_cast(<int> as integer)::bigint ;; try_cast(numeral as bigint)
        cast(<bool> as bigint) ;; length(<text>) ;; strlen(<text>) ;; strpos(<text>, <word>) ;; ascii(<text>)
        position(<word> in <text>) ;; levenshtein(<text>, <text>) ;; len(<texts>) ;; <ints>[<small>]
        list_position(<ints>, <small>) ;; json_array_length(doc, <path>) ;; <date> - <date>
        year(<time>) ;; quarter(<date>) ;; month(<time>) ;; day(<date>) ;; week(<date>) ;; isoyear(<time>) ;; hour(<time>)
        dayofweek(<date>) ;; isodow(<time>) ;; dayofyear(<time>) ;; minute(<time>) ;; second(<time>)
        extract(<unit> from <time>) ;; date_diff('<unit>', <time>, <time>) ;; epoch_ms(date_trunc('millisecond', <time>))`),
    ],
  },
  decimal: {
    leaves: ["d", "d", "cast(price as decimal(38,3))", "cast(1.25 as decimal(38,3))"],
    rules: [
      ...ordered("decimal"),
      ...rules(`
        <decimal> + <decimal> ;; <decimal> - <decimal> ;; - <decimal> ;; abs(<decimal>) ;; <decimal> % <decimal>`),
      ...rules(`
        <decimal> * <decimal> ;; price * rate ;; rate - price + n ;; rate % price ;; round(<decimal>, <places>) ;; <int>
        trunc(<decimal>, <places>) ;; floor(<decimal>) ;; ceil(<decimal>) ;; round(rate) ;; try_cast(numeral as decimal(9,2))
        cast(<decimal> as decimal(6,1))`).map((rule) => `cast(${rule} as decimal(38,3))`),
    ],
  },
  float: {
    leaves: ["x", "x", "2.5e0", "cast(price as double)", "cast(n as double)"],
    rules: [
      ...ordered("float"),
      ...finite(
        "<float> + <float> ;; <float> - <float> ;; <float> * <float> ;; <float> / <float> ;; <int> / <int> ;; <float> % <float> ;; sqrt(<float>)",
      ),
      ...rules(`
        - <float> ;; abs(<float>) ;; floor(<float>) ;; ceil(<float>) ;; trunc(<float>) ;; round(<float>, <places>)
        cast(<int> as double) ;; epoch(date_trunc('second', <time>)) ;; epoch(date_trunc('second', <time>) - date_trunc('hour', <time>))`),
    ],
  },
  // The last digit of these may differ, so nothing is computed from them.
  inexact: {
    leaves: ["pi()"],
    rules: finite(`
      exp(<float>) ;; ln(<float>) ;; log10(<float>) ;; log2(<float>) ;; cbrt(<float>) ;; pow(<float>, <small>) ;; sin(<float>)
      cos(<float>) ;; tan(<float>) ;; asin(<float> % 1) ;; acos(<float> % 1) ;; atan(<float>) ;; atan2(<float>, <float>)
      radians(<float>) ;; degrees(<float>) ;; <decimal> / <decimal> ;; cast(<decimal> as double) ;; epoch(<time>)`),
  },
  text: {
    leaves: ["s", "s", "long", "long", "<word>"],
    rules: [
      ...ordered("text"),
      ...rules(`
        lower(<text>) ;; reverse(<text>) ;; upper(<text>) ;; trim(<text>) ;; ltrim(<text>) ;; rtrim(<text>, <word>) ;; trim(both <word> from <text>)
        substring(<text>, <small>) ;; substring(<text> from <small> for <small>) ;; left(<text>, <small>) ;; right(<text>, <small>)
        lpad(<text>, <small>::integer, <word>) ;; rpad(<text>, <small>::integer, <word>) ;; repeat(<text>, <small> % 4) ;; <text>[<small>:<small>]
        replace(<text>, <word>, <text>) ;; translate(<text>, <word>, <word>) ;; <text> || <text> ;; <text> || <int>
        concat(<text>, <int>, <bool>) ;; concat_ws(<text>, <text>, <text>) ;; split_part(<text>, <word>, <small>)
        chr(cast(<small> * 300 + 1300 as integer)) ;; cast(<int> as text) ;; cast(<decimal> as text) ;; cast(day as text)
        regexp_replace(<text>, <regex>, '<\\0>') ;; regexp_replace(<text>, <group>, '\\1é', 'g') ;; regexp_replace(<text>, <regex>, '', 'gi')
        regexp_extract(<text>, <regex>) ;; regexp_extract(<text>, <group>, 1) ;; <texts>[<small>] ;; array_to_string(<texts>, <word>)
        array_to_string(<ints>, '+') ;; strftime(<time>, <format>) ;; dayname(<date>) ;; monthname(<time>)
        json_extract_string(doc, <path>) ;; cast(json_extract(doc, <path>) as json) ->> '$' ;; json_type(doc, <path>)
        to_json([<text>]) || '' ;; json_object('k', <text>, 'n', <int>) || '' ;; json_object('v', json_extract(doc, <path>)) || ''
        md5(<text>) ;; sha1(<text>) ;; sha256(<text>) ;; hex(<text>) ;; hex(<int>) ;; to_base64(encode(<text>))
        decode(unhex(hex(<text>))) ;; decode(from_base64(to_base64(encode(<text>)))) ;; url_encode(<text>) ;; url_decode(<text>)`),
    ],
  },
  bool: {
    leaves: ["b", "b", "true", "odd <compare> x", "isnan(odd)", "isfinite(odd)", "price <compare> rate"],
    rules: [
      ...choices("bool"),
      ...["int", "decimal", "float", "text", "date", "time"].flatMap(tests),
      ...rules(`
        try(<bool>) and try(<bool>) ;; try(<bool>) or try(<bool>) ;; try(<bool>) and not try(<bool>) or try(<bool>) ;; not <bool>
        <bool> is <not> true ;; <bool> is <not> false ;; <date> <compare> <time> ;; <small> <not> in (1, 5, 2, -3, 8, null)
        <text> in (<word>, <word>, <word>, <word>, '') ;; <text> <not> like <like> ;; <text> ilike <like> ;; <text> like <text>
        contains(<text>, <word>) ;; starts_with(<text>, <word>) ;; ends_with(<text>, <word>) ;; cast(<int> as boolean)
        regexp_matches(<text>, <regex>) ;; regexp_matches(<text>, <regex>, 'is') ;; regexp_full_match(<text>, <regex>)
        list_contains(<texts>, <text>) ;; json_valid(doc) ;; json_exists(doc, <path>)`),
    ],
  },
  date: {
    leaves: ["day", "day", "date '2024-01-31'"],
    rules: [
      ...ordered("date"),
      ...rules(`
        <date> + cast(<small> * 45 as integer) ;; <date> - n ;; cast(<time> as date) ;; last_day(<time>)
        make_date(2020 + <small>, <small>, 25 + <small>)`),
    ],
  },
  time: {
    leaves: ["ts", "ts", "timestamp '2023-12-31 23:59:59.5'"],
    rules: [
      ...ordered("time"),
      ...rules(`
        <time> + interval (<small>) <unit> ;; <date> - interval (<small>) <unit> ;; <time> + interval '1 month -2 days 3 hours'
        date_trunc('<unit>', <time>) ;; cast(<date> as timestamp) ;; <time> + (<time> - <time>) ;; epoch_ms(<int> % 100000000000)
        time_bucket(interval 15 minute, <time>) ;; time_bucket(interval 5 month, <time>) ;; <date> + make_time(<small>, 5, 7.25)
        timezone(<zone>, to_timestamp(<int> % 100000000 + 1600000000)) ;; strptime(strftime(ts, '%d/%m/%Y %H:%M'), '%d/%m/%Y %H:%M')`),
    ],
  },
  texts: {
    leaves: ["words"],
    rules: [
      ...choices("texts"),
      ...rules(`
        [<text>, <text>] ;; string_split(<text>, <word>) ;; regexp_extract_all(<text>, <regex>) ;; json_keys(doc, <path>)
        regexp_extract_all(<text>, <group>, 1) ;; regexp_split_to_array(<text>, '[ab,]+|\\s') ;; <texts>[<small>:<small>]
        list_sort(<texts>) ;; list_reverse(<texts>) ;; list_concat(<texts>, <texts>) ;; list_sort(list_distinct(<texts>))`),
    ],
  },
  ints: {
    leaves: ["counts"],
    rules: [
      ...choices("ints"),
      ...rules("[<int>, null, <small>] ;; <ints> || <ints> ;; list_sort(<ints>) ;; <ints>[:<small>]"),
    ],
  },
};

/** So that both sides give plain values, which are alike in JavaScript. */
const SHOWN = {
  decimal: (value) => `cast(${value} as text)`,
  date: (value) => `${value} - date '1970-01-01'`,
  time: (value) => `date_diff('microsecond', timestamp '1970-01-01', ${value})`,
};
const TOP_TYPES = "int int decimal float inexact text text text text bool bool date time texts ints".split(" ");

function expand(r, type, depth) {
  if (WORDS[type]) return Array(2).fill(WORDS[type](r));
  const rule = r.pick(depth <= 0 ? GRAMMAR[type].leaves : GRAMMAR[type].rules);
  const [ours, theirs] = rule.split(" => ");
  const parts = [...ours.matchAll(/<(\w+)>/g)].map(([, inner]) => expand(r, inner, depth - 1 - r.below(2)));
  const fill = (side) => {
    let count = 0;
    return ours.replace(/<\w+>/g, () => parts[count++][side]);
  };
  const duck = theirs?.replace(/\$(\d)/g, (_, number) => parts[number - 1][1]) ?? fill(1);
  // Whole numbers are computed in 64 bits here, whatever their type.
  return [`(${fill(0)})`, type === "int" || type === "small" ? `((${duck})::bigint)` : `(${duck})`];
}

/** Both spellings give null for a row that fails. */
export function randomExpression(r) {
  const type = r.pick(TOP_TYPES);
  const [ours, theirs] = expand(r, type, 1 + r.below(3)).map((text) => `try(${SHOWN[type]?.(text) ?? text})`);
  return { ours, theirs, exact: type !== "inexact" };
}
