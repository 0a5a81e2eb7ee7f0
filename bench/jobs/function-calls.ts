// A call of each built-in function, which `compute` and DuckDB both understand.

/** By name: its type, its type in DuckDB, and how DuckDB makes it of `h`, a random number for each row. */
export const CALL_COLUMNS: Record<string, [string, string, string]> = {
  name: [
    "text",
    "varchar",
    "['Ann Lee', ' Zoë Müller ', 'Bartholomew O''Neil', 'li'][(h % 4 + 1)::int] || ' ' || h % 9973",
  ],
  email: ["text", "varchar", "'rider.' || h % 999983 || '@example' || h % 7 || '.org'"],
  maybe: ["text", "varchar", "case when h % 3 > 0 then 'code ' || h % 100 end"],
  digits: ["text", "varchar", "hex('id ' || h % 999983)"],
  coded: ["text", "varchar", "to_base64(encode('id ' || h % 999983))"],
  written: [
    "text",
    "varchar",
    "strftime(timestamp '2013-01-01' + to_seconds((h % 300000000)::bigint), '%d/%m/%Y %H:%M')",
  ],
  doc: ["text", "varchar", `'{"id":' || h % 999983 || ',"tags":["a","bc"],"who":{"name":"n' || h % 97 || '"}}'`],
  n: ["int64", "bigint", "h % 12 + 1"],
  id: ["int64", "bigint", "h % 2000000000"],
  fare: ["decimal(10,2)", "decimal(10,2)", "(h % 10000)::int * 0.01 - 20"],
  x: ["float64", "double", "(h % 9999 + 1) / 10000"],
  ts: ["timestamp", "timestamp", "timestamp '2013-01-01' + to_seconds((h % 300000000)::bigint)"],
};

const each = (names: string, args: string): string[] => names.split(" ").map((name) => `${name}(${args})`);
const WORDS = "string_split(email, '.')";

/** Each is the call of the function that it starts with. `error`, `typeof` and `pi` compute nothing for a row. */
export const CALLS = [
  ...["coalesce(maybe, 'n/a')", "nullif(n, 3)", "if(n > 6, 'late', 'early')", "try(id // n)"],
  ...each("greatest least mod", "id, n"),
  ...each("length strlen lower upper trim ltrim rtrim reverse ascii", "name"),
  ...each("left right repeat substring", "name, 3"),
  ...each("lpad rpad", "name, 24, '.'"),
  ...each("replace translate", "email, 'e', 'E'"),
  ...each("concat levenshtein", "name, email"),
  ...each("contains starts_with ends_with strpos string_split", "email, '.'"),
  ...["concat_ws(', ', name, email)", "split_part(email, '@', 2)", "chr((n + 64)::int)"],
  ...each("regexp_matches regexp_full_match regexp_extract", "email, '[a-z.\\d]+@\\w+[1-3]\\.org'"),
  ...each("regexp_extract_all regexp_split_to_array", "email, '\\d+'"),
  "regexp_replace(email, '(\\w+)\\.(\\d+)', '\\2.\\1')",
  ...each("abs sign round trunc floor ceil", "fare"),
  ...each("sqrt cbrt exp ln log10 log2 sin cos tan asin acos atan radians degrees isnan isfinite", "x"),
  ...each("pow atan2", "x, n"),
  ...each("year quarter month week isoyear day dayofyear dayofweek isodow hour minute second epoch", "ts"),
  ...each("dayname monthname last_day epoch_ms", "ts"),
  ...each("date_part date_trunc", "'month', ts"),
  ...["date_diff('day', timestamp '2013-01-01', ts)", "time_bucket(interval 15 minute, ts)", "to_timestamp(id)"],
  ...each("make_date make_time", "n, n, n"),
  ...["timezone('Europe/Berlin', to_timestamp(id))", "strftime(ts, '%d/%m/%Y %H:%M')"],
  ...each("strptime try_strptime", "written, '%d/%m/%Y %H:%M'"),
  ...each("json_extract json_extract_string json_exists json_type", "doc, '$.who.name'"),
  ...[
    "json_array_length(doc, '$.tags')",
    "json_keys(doc)",
    "json_valid(doc)",
    "to_json([name])",
    "json_object('id', id)",
  ],
  ...["list_value(n, id)", `list_extract(${WORDS}, 2)`, `list_slice(${WORDS}, 1, 2)`, `list_concat(${WORDS}, [name])`],
  ...each("list_contains list_position array_to_string", `${WORDS}, 'org'`),
  ...each("list_sort list_reverse", WORDS),
  "list_distinct([n, n, 5]).len()",
  ...each("md5 sha1 sha256 hex encode url_encode url_decode", "email"),
  ...["unhex(digits)", "to_base64(encode(email))", "from_base64(coded)", "decode(encode(name))"],
];
