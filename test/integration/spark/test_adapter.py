"""Started by spark.test.ts, in a folder that has rides.csv, mask.wasm and functions.wasm."""

import datetime
import decimal
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pyspark
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession
from sluiceway_spark import _COMMAND, Pipeline, SluicewayError, register_functions

RIDES = {"use": "read", "with": {"path": "../rides.csv", "tags": {"credit_card": "pii"}}}
STEPS = {
    "rides": RIDES,
    "masked": {"use": "../shipped/mask.wasm", "with": {"columns": ["credit_card"]}},
    "typed": {"use": "cast", "with": {"types": {"fare_amount": "decimal(10,2)"}}},
    "long": {"use": "filter", "with": {"column": "trip_time_in_secs", "op": ">", "value": 900}},
    "out": {"use": "write", "with": {"path": "../local.jsonl"}},
    "rejects": {"use": "write", "from": "typed.errors", "with": {"path": "../rejects.jsonl"}},
}


@pytest.fixture(scope="module")
def spark():
    # A local cluster keeps its executors' files in SPARK_HOME, so it gets one in the test's folder.
    home = Path("home").resolve()
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    (home / "RELEASE").touch()
    os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.13", SPARK_DAEMON_MEMORY="512m")
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.ui.enabled": False,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        "spark.task.maxFailures": 2,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.execution.arrow.maxRecordsPerBatch": 2000,
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def rides(spark):
    return spark.read.csv(str(Path("rides.csv").resolve()), header=True).repartition(2).cache()


def pipeline(steps, grants=None):
    for folder in ("job", "shipped"):
        shutil.rmtree(folder, ignore_errors=True)
        os.mkdir(folder)
    shutil.copy("mask.wasm", "shipped")
    Path("job/pipeline.yaml").write_text(json.dumps({"steps": steps}))
    if grants:
        Path("job/grants.yaml").write_text(json.dumps({"plugins": grants}))
    return Pipeline("job/pipeline.yaml")


def run_locally():
    return subprocess.run([*_COMMAND, "run", "job/pipeline.yaml"], capture_output=True, text=True, check=False)


def local_rows(path):
    return [json.loads(line, parse_float=decimal.Decimal) for line in Path(path).read_text().splitlines()]


def in_order(rows):
    return sorted(rows, key=repr)


def test_rows_are_those_of_a_local_run_also_when_a_task_is_killed(rides):
    job = pipeline(STEPS, {"../shipped/mask.wasm": {"digest": "any", "limits": {"memory": "64MiB"}}})
    assert run_locally().returncode == 0
    out, rejected = job.apply(rides, on_error="discard"), job.rejected(rides, drop=["credit_card"])
    assert out.schema["fare_amount"].dataType.simpleString() == "decimal(10,2)"
    # From here on the executors have only what was shipped.
    shutil.rmtree("job")
    shutil.rmtree("shipped")

    def die_once(batches):
        task = TaskContext.get()
        for number, batch in enumerate(batches):
            if (task.partitionId(), task.attemptNumber(), number) == (0, 0, 1):
                os.kill(os.getpid(), signal.SIGKILL)
            yield batch.append_column("attempt", [str(task.attemptNumber())] * batch.num_rows)

    schema = pyspark.sql.types.StructType(out.schema.fields[:]).add("attempt", "string")
    rows = out.mapInArrow(die_once, schema).toArrow().to_pylist()
    assert {row.pop("attempt") for row in rows} == {"0", "1"}
    assert in_order(rows) == in_order(local_rows("local.jsonl"))
    assert len(rows) > 10_000
    errors = [(row.fare_amount, row["_error"].step, row["_error"].code) for row in rejected.collect()]
    assert errors == [("free", "typed", "not-convertible")] * len(local_rows("rejects.jsonl"))


def test_rejected_rows_have_a_hidden_column_only_when_asked(rides):
    job = pipeline(STEPS)
    for call in (lambda: job.rejected(rides), lambda: job.apply(rides, port="errors")):
        with pytest.raises(SluicewayError, match="unprotected-column.*credit_card"):
            call()
    assert "credit_card" not in job.rejected(rides, drop="Credit_Card").columns
    assert "credit_card" in job.rejected(rides, unmasked=["credit_card"]).columns


def test_a_function_with_side_effects_is_not_deterministic(spark):
    def is_deterministic(grant):
        Path("granted.yaml").write_text(json.dumps({"plugins": {"./functions.wasm": {"digest": "any", **grant}}}))
        register_functions(spark, "./functions.wasm", grants="granted.yaml")
        query = spark.sql("select title_case('ab') as t, (select geometric_mean(id) from range(4, 5)) as m")
        assert tuple(query.first()) == ("Ab", pytest.approx(4))
        return spark.sql("select title_case('ab')")._jdf.queryExecution().analyzed().deterministic()

    assert is_deterministic({})
    assert not is_deterministic({"write": ["./scratch"]})


def test_two_executor_processes_take_part(spark):
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 3  # The driver counts too.


def test_a_rejected_row_fails_the_job_by_default(rides):
    with pytest.raises(Exception, match='step "typed", column "fare_amount": "free"'):
        pipeline(STEPS).apply(rides).count()


@pytest.mark.parametrize(
    ("step", "grants"),
    [
        ({"use": "http-lookup", "with": {"url": "http://127.0.0.1:9/{vendor_id}"}}, None),
        (STEPS["masked"], {"../shipped/mask.wasm": {"digest": "any", "columns": {"deny": ["tag:pii"]}}}),
    ],
)
def test_a_missing_grant_is_refused_as_it_is_locally(rides, step, grants):
    job = pipeline({"rides": RIDES, "step": step, "out": STEPS["out"]}, grants)
    local = run_locally()
    with pytest.raises(SluicewayError) as refusal:
        job.apply(rides)
    assert (refusal.value.category, local.returncode) == ("grant", 3)
    assert f"error[{refusal.value.code}]" in local.stderr


@pytest.mark.parametrize(
    "step",
    [
        {"use": "aggregate", "with": {"by": ["vendor_id"], "values": {"n": {"fn": "count"}}}},
        {"use": "sql", "with": {"query": "select count(*) from input"}},
        {"use": "log"},
    ],
)
def test_a_step_that_would_be_wrong_on_a_partition_is_refused(rides, step):
    with pytest.raises(SluicewayError, match='step "whole"') as refusal:
        pipeline({"rides": RIDES, "whole": step}).apply(rides)
    assert refusal.value.code == "not-partitionable"


def test_types_cross_both_ways(spark):
    at = datetime.datetime.fromisoformat("2024-03-09T14:05:00.000250")
    row = (
        "1234567",
        "14:05",
        '{"a":1}',
        7,
        decimal.Decimal("1.50"),
        at,
        at,
        at.date(),
        [1, None],
        {"k": b"v"},
        (True,),
    )
    schema = """card string, t string, j string, n long, d decimal(5,2), at timestamp, wall timestamp_ntz, day date,
        items array<int>, pairs map<string,binary>, nested struct<ok: boolean>"""
    rows = spark.createDataFrame([row, (None,) * len(row)], schema).coalesce(1)
    steps = {"typed": {"use": "cast", "with": {"types": {"t": "time", "j": "json"}}}}
    out = pipeline(steps).apply(rows)
    assert out.dtypes == rows.dtypes
    assert [tuple(each) for each in out.collect()] == [(row[0], "14:05:00", *row[2:]), (None,) * len(row)]


def test_functions_are_called_from_spark_sql(spark, rides):
    assert register_functions(spark, "./functions.wasm") == ["title_case", "luhn_valid", "geometric_mean"]
    rides.createOrReplaceTempView("rides")
    rows = spark.sql(
        """select title_case(vendor_id) as vendor, geometric_mean(cast(total_amount as double)) as mean
        from rides where luhn_valid(credit_card) group by vendor_id order by 1"""
    ).collect()
    expected = spark.sql(
        "select exp(avg(ln(total_amount))) from rides where credit_card is not null group by vendor_id order by vendor_id"
    ).collect()
    assert [tuple(row) for row in rows] == [
        ("Cmt", pytest.approx(expected[0][0])),
        ("Vts", pytest.approx(expected[1][0])),
    ]


def test_node_processes_do_not_pile_up(spark):
    register_functions(spark, "functions")
    assert spark.sql("select 1 from range(0, 8, 1, 8) where luhn_valid(id * 9)").count() == 1
    commands = subprocess.run(["ps", "-A", "-ww", "-o", "args"], capture_output=True, text=True, check=True).stdout
    # Each executor's Python worker may still hold the function of its last task.
    assert commands.count(f"{_COMMAND[1]} task") <= 2


def test_expressions_give_what_they_give_in_a_local_run(rides):
    made = {
        "vendor_id": "lower(trim(vendor_id))",
        "net": "round(total_amount - tip_amount, 2)",
        "kind": "case when trip_distance > 5 then 'long' else 'short' end",
    }
    job = pipeline(
        {
            "rides": {"use": "read", "with": {"path": "../rides.csv"}},
            "paid": {"use": "filter", "with": {"where": "payment_type = 'CRD' and try(fare_amount >= 2.5)"}},
            "clean": {"use": "compute", "with": {"set": made}},
            "valid": {"use": "check", "with": {"rules": {"cheap": "net < 20"}}, "on-error": "discard"},
            "out": {"use": "write", "with": {"path": "../computed.jsonl"}},
        }
    )
    assert run_locally().returncode == 0
    rows = job.apply(rides, on_error="discard").toArrow().to_pylist()
    assert in_order(rows) == in_order(local_rows("computed.jsonl"))
    assert len(rows) > 1000
