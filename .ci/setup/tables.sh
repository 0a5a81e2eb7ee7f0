# pyarrow, pandas, DuckDB, Polars and openpyxl, which the Parquet, Arrow and xlsx tests compare with.
python_env tables pyarrow==27.0.0 pandas==2.3.3 duckdb==2.0.1 polars==2.2.0 openpyxl==3.1.5
export TABLES_PYTHON="$TOOLS/tables/bin/python"
