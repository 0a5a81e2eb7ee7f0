"""Reads and writes partitioned Parquet folders with other tools, for partitions.test.ts.

Usage: TOOL ROWS THEIRS OURS. Writes the JSON file ROWS to the folder THEIRS, and prints the rows of the folder OURS.
"""

import json
import sys

import pyarrow as pa

KEYS = ["year", "city"]


def with_pyarrow(table, theirs, ours):
    import pyarrow.dataset as ds

    ds.write_dataset(table, theirs, format="parquet", partitioning=KEYS, partitioning_flavor="hive")
    return ds.dataset(ours, partitioning="hive").to_table().to_pylist()


def with_pandas(table, theirs, ours):
    import pandas as pd

    table.to_pandas().to_parquet(theirs, partition_cols=KEYS)
    return json.loads(pd.read_parquet(ours).to_json(orient="records"))


def with_duckdb(table, theirs, ours):
    import duckdb

    duckdb.from_arrow(table).write_parquet(theirs, partition_by=KEYS)
    return duckdb.sql(f"from '{ours}/**/*.parquet'").to_arrow_table().to_pylist()


def with_polars(table, theirs, ours):
    import polars as pl

    pl.from_arrow(table).write_parquet(theirs, partition_by=KEYS)
    return pl.read_parquet(ours).to_dicts()


def with_spark(table, theirs, ours):
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    spark.createDataFrame(table).write.partitionBy(*KEYS).parquet(theirs)
    return [row.asDict() for row in spark.read.parquet(ours).collect()]


if __name__ == "__main__":
    tool, rows, theirs, ours = sys.argv[1:]
    with open(rows, encoding="utf-8") as file:
        print(json.dumps(globals()[f"with_{tool}"](pa.Table.from_pylist(json.load(file)), theirs, ours)))
