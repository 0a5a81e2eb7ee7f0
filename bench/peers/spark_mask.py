"""Masks columns on Spark. Each line of standard input is JSON: a job to get ready, or a way to do it.

For a way, it prints a digest of the result.
"""

import json
import sys

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f
from sluiceway_spark import Pipeline

settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.driver.memory": "2g"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


@f.udf("string", useArrow=False)
def by_row(card):
    if card is None:
        return None
    return "x" * (len(card) - 4) + card[-4:] if len(card) > 4 else "x" * len(card)


@f.pandas_udf("string")
def by_series(cards: pd.Series) -> pd.Series:
    present = cards.dropna()
    if present.empty:
        return cards
    lengths = present.str.len()
    shown = present.str[-4:].where(lengths > 4, "")
    return (pd.Series("x", index=present.index).str.repeat(lengths - shown.str.len()) + shown).reindex(cards.index)


def built_in(name: str):
    size = f"length({name})"
    return f.expr(f"if({size} > 4, repeat('x', {size} - 4) || right({name}, 4), repeat('x', {size}))")


def load(job: dict) -> DataFrame:
    if "rows" in job:
        return spark.range(job["rows"]).select("id", (f.col("id") * 7 + 4 * 10**15).cast("string").alias("card"))
    if job["file"].endswith(".jsonl"):
        rows = spark.read.json(job["file"])
    else:
        rows = spark.read.csv(job["file"], header=True, multiLine=True, escape='"')
    return rows.repartition(spark.sparkContext.defaultParallelism)


def prepare(job: dict) -> dict[str, DataFrame]:
    spark.catalog.clearCache()
    rows = load(job).cache()
    rows.count()
    good = rows.withColumn("c0", f.col("c0").try_cast("int")).dropna(subset="c0") if job.get("dirty") else rows
    functions = {"row": by_row, "pandas": by_series, "built-in": built_in}
    ways = {way: good.withColumns({name: mask(name) for name in job["masked"]}) for way, mask in functions.items()}
    return {**ways, "sluiceway": Pipeline(job["pipeline"]).apply(rows, on_error="discard")}


for line in sys.stdin:
    question = json.loads(line)
    if isinstance(question, dict):
        ways = prepare(question)
        print(flush=True)
    else:
        print(ways[question].select(f.sum(f.hash("*"))).first()[0], flush=True)
spark.stop()
