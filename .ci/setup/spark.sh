# A Spark that runs on this machine, for the tests of the adapter. pandas is for the benchmark's pandas UDF.
command -v java >/dev/null || apt_install default-jre-headless
python_env spark pyspark==4.1.4 pyarrow==27.0.0 'pandas<3' pytest
export SPARK_PYTHON="$TOOLS/spark/bin/python"
