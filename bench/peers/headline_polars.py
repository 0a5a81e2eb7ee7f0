"""The headline job on Polars' streaming engine."""

import sys
from decimal import Decimal

import polars as pl

source, target = sys.argv[1:]
card = pl.col("credit_card")
length = card.str.len_chars()
masked = pl.when(length > 4).then(card.str.tail(4)).otherwise(card.str.head(0)).str.pad_start(length, "x")
product = pl.col("total_amount").cast(pl.Decimal(18, 5)) * Decimal("1.175")
with_tax = product.round(2, mode="half_away_from_zero").cast(pl.Decimal(18, 2))

rides = pl.scan_csv(source, infer_schema=False)
rides.with_columns(credit_card=masked, with_tax=with_tax).sink_csv(target, engine="streaming")
