"""The cleaning job on Polars' streaming engine."""

import sys

import polars as pl

source, target = sys.argv[1:]
money = pl.Decimal(10, 2)

rides = pl.scan_csv(source, infer_schema=False)
rides.with_columns(
    vendor_id=pl.col("vendor_id").str.strip_chars(" ").str.to_lowercase(),
    pickup_datetime=pl.col("pickup_datetime").str.replace_all(r"\D", ""),
    net=pl.col("total_amount").cast(money) - pl.col("tip_amount").cast(money),
    kind=pl.when(pl.col("trip_distance").cast(money) > 5).then(pl.lit("long")).otherwise(pl.lit("short")),
).sink_csv(target, engine="streaming")
