import { expect, test } from "vitest";
import { folderWith, testHost } from "../support/run.ts";

const ROWS = "k,n,x,d,f\na,9,1.5,9/15/2024,true\nb,100,10.25,10/20/2024,FALSE\na,80,2.5,3/4/2024,true\nc,,,,";
const TYPED = { locale: "en-US", types: { k: "text", n: "int64", x: "decimal(18,2)", d: "date", f: "bool" } };

test("a query that orders or computes says of untyped text what it says of the declared types", async () => {
  const texts = [
    "select k, n + 1, -x, sum(x) over (order by d), n // 7, year(d), round(x), x.round(1), d + 1 from input order by n",
    "select min(n), max(x), max(d), avg(n), median(n), count_if(f), arg_max(k, d), string_agg(k order by n) from input",
    "select k from input where n > 10 and x between '2' and 11 and d >= '2024-03-04' and n in (80, 100) and f",
    "select k from input where n > x * 7 and d < current_date and (n, x) > (9, 2) and n <> 9.0 and x = 10.250",
    "select k, max(n) as n from input group by 1 having n > 50 order by n desc",
    "select k, n * 2 from input group by all order by all",
    "select x + 0 from (select distinct x from input order by x limit 2)",
    "select b + 0 as c from (select n as b, k as n from input order by b desc limit 2)",
    "with t(a, b) as (select n, k from input) select b from t where a = (select max(a) from t) or a < any (from (select n from input))",
    "select k from (select * from input order by 2 desc limit 1) union all select k from (from input order by #3 limit 1)",
    "select n + 0 from (select n from input union select x from input order by n desc limit 3)",
    "select n from input union all select 5 order by 1",
    "select coalesce(x, 0), case when f then n else 0 end, greatest(n, x), coalesce(n, '0') * 2, if(f, x, 1) from input",
    "select min(columns('^[nx]$')), sum(columns('^(n)$')) as 'sum \\1' from input",
    "select a.k from input a join input b using (k) where a.n < b.n order by b.x",
    "select list_sort(list(n)), list_max(list(x)), max(n, 2), quantile_disc(n, 0.5) from input",
    "select strftime(d, '%Y/%m'), date_trunc('month', d), date_diff('day', d, date '2025-01-01'), d::date, x::int from input",
    "select printf('%.1f %s', x::double, k), n - lag(n) over (order by d), n between 9 and x * 9 from input order by d",
    "pivot (select k, x from input) on k in ('a', 'b') using max(x)",
    "select max(v) from (unpivot (select n, x from input) on n, x into name c value v)",
    "select column_name, min, max from (summarize select n from input)",
    "with recursive r(v) as (select n from input where k = 'b' union all select v - 30 from r where v > 20) from r",
    "select k from (select n, min(k) k from input group by all order by n desc limit 1)",
    "select max(s.v), min(s['v']), max((s).v) from (select {v: n} s from input)",
    "select x, input.k from input join (select 2 as x union all select 2.5) t using (x)",
    "select a.k, b.k from input a asof join (from input where k = 'a') b using (n) order by a.n",
    "select k from input join range(3) t(x) using (x) union all select k from input join range(0, 10, 3) t(n) using (n)",
    "select n + 0 from input cross join (select 1) join (select 9 as n union all select 80) t using (n) order by n desc",
    "select max(u) from (select unnest([n, x]) as u from input)",
    "select a.k, b.k from input a asof join input b on a.n > b.n order by a.n",
  ];
  const folder = folderWith({ "in.csv": ROWS });
  const steps = {
    untyped: { use: "read", with: { path: "in.csv" } },
    typed: { use: "read", with: { path: "in.csv", ...TYPED } },
  };
  for (const [at, text] of texts.entries()) {
    for (const from of ["untyped", "typed"]) {
      steps[`${from}${at}`] = { use: "sql", from, with: { query: text } };
      steps[`write-${from}${at}`] = { use: "write", with: { path: `${from}${at}.jsonl` } };
    }
  }
  await (await testHost()).run({ steps }, { cwd: folder.path });
  for (const [at, text] of texts.entries()) {
    expect(folder.rows(`typed${at}.jsonl`).length, text).toBeGreaterThan(0);
    expect.soft(folder.rows(`untyped${at}.jsonl`), text).toEqual(folder.rows(`typed${at}.jsonl`));
  }
});
