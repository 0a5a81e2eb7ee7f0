# pyarrow, DuckDB and openpyxl, which the Parquet, Arrow and xlsx tests compare with.
python_env tables pyarrow==27.0.0 duckdb==2.0.1 openpyxl==3.1.5
export TABLES_PYTHON="$TOOLS/tables/bin/python"
