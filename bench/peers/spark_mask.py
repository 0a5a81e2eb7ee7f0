"""Masks card numbers on Spark in the way that each line of standard input names, and prints a digest of the result."""

import sys

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as f
from sluiceway_spark import Pipeline

pipeline, count = sys.argv[1], int(sys.argv[2])
settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.driver.memory": "2g"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
cards = spark.range(count).select("id", (f.col("id") * 7 + 4 * 10**15).cast("string").alias("card")).cache()
cards.count()


@f.udf("string", useArrow=False)
def by_row(card):
    if card is None:
        return None
    return "x" * (len(card) - 4) + card[-4:] if len(card) > 4 else "x" * len(card)


@f.pandas_udf("string")
def by_series(cards: pd.Series) -> pd.Series:
    lengths = cards.str.len()
    shown = cards.str[-4:].where(lengths > 4, "")
    return pd.Series("x", index=cards.index).str.repeat(lengths - shown.str.len()) + shown


BUILT_IN = "if(length(card) > 4, repeat('x', length(card) - 4) || right(card, 4), repeat('x', length(card)))"
WAYS = {
    "sluiceway": Pipeline(pipeline).apply(cards),
    "row": cards.withColumn("card", by_row("card")),
    "pandas": cards.withColumn("card", by_series("card")),
    "built-in": cards.withColumn("card", f.expr(BUILT_IN)),
}

for line in sys.stdin:
    print(WAYS[line.strip()].select(f.bit_xor(f.xxhash64("id", "card"))).first()[0], flush=True)
spark.stop()
