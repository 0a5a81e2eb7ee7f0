"""Copies a table from one format to another with Polars, by its streaming engine where it has one."""

import sys
from pathlib import Path

import polars as pl

source, target = sys.argv[1:]
WIDTH = 8


def fixed_width() -> pl.LazyFrame:
    lines = pl.scan_csv(source, has_header=False, skip_rows=1, new_columns=["line"], infer_schema=False)
    return lines.select(
        pl.col("line").str.slice(at * WIDTH, WIDTH).str.strip_chars().alias(f"c{at}") for at in range(3)
    )


def ebcdic() -> pl.LazyFrame:
    records = pl.Series([Path(source).read_bytes().decode("cp037")]).str.extract_all(f".{{{3 * WIDTH}}}").explode()
    cut = pl.col("record").str.slice
    columns = (cut(at * WIDTH, WIDTH).str.strip_chars_end().alias(f"c{at}") for at in range(3))
    return pl.LazyFrame({"record": records}).select(columns)


READERS = {
    ".csv": lambda: pl.scan_csv(source, infer_schema=Path(target).suffix not in (".json", ".jsonl")),
    ".jsonl": lambda: pl.scan_ndjson(source),
    ".json": lambda: pl.read_json(source).lazy(),
    ".parquet": lambda: pl.scan_parquet(source),
    ".arrow": lambda: pl.scan_ipc(source),
    ".xlsx": lambda: pl.read_excel(source).lazy(),
    ".fwf": fixed_width,
    ".ebcdic": ebcdic,
}
WRITERS = {
    ".csv": lambda rows: rows.sink_csv(target),
    ".jsonl": lambda rows: rows.sink_ndjson(target),
    ".json": lambda rows: rows.collect().write_json(target),
    ".parquet": lambda rows: rows.sink_parquet(target, compression="snappy"),
    ".arrow": lambda rows: rows.sink_ipc(target, compression="uncompressed"),
    ".xlsx": lambda rows: rows.collect().write_excel(target),
}
WRITERS[Path(target).suffix](READERS[Path(source).suffix]())
