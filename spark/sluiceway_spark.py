"""Runs Sluiceway's sandboxed plugins on Spark. See docs/scaling.md.

Each task starts one Node process and exchanges Arrow batches with it; host/src/cli/task.ts has the protocol.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import subprocess
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import ArrowUDFType, arrow_udf
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

__all__ = ["Pipeline", "SluicewayError", "register_functions"]

# The executors get this module with each task, so they need not have it installed.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

_PROTOCOL = 1
_COMMAND = ("node", str(Path(__file__).resolve().parent.parent / "dist" / "cli.cjs"))
_PREFIX = 4
_CALL_BYTES = 2 * 2**20
_MOST_SHIPPED = 64 * 2**20

_Job = dict[str, Any]
_Path = str | os.PathLike[str]


class SluicewayError(Exception):
    """A failure with Sluiceway's own `code`, and a `category`: run, usage or grant."""

    def __init__(self, message: str, code: str, category: str = "run") -> None:
        super().__init__(message, code, category)
        self.code, self.category = code, category

    def __str__(self) -> str:
        return f"error[{self.code}] {self.args[0]}"


class Pipeline:
    """A pipeline file whose transforms apply to DataFrames. A DataFrame stands in for its source."""

    def __init__(
        self,
        path: _Path,
        *,
        params: Mapping[str, object] | None = None,
        grants: _Path | None = None,
        command: Sequence[str] = _COMMAND,
    ) -> None:
        values = {name: str(value) for name, value in (params or {}).items()}
        self._job = {**_job(grants, command), "path": os.path.realpath(path), "params": values}

    def apply(self, rows: DataFrame, *, port: str = "out", on_error: Literal["stop", "discard"] = "stop") -> DataFrame:
        """The rows that reach the first `write`, or the one that `port` names. A rejected row fails the job."""
        if on_error not in ("stop", "discard"):
            raise ValueError('on_error must be "stop" or "discard".')
        return self._mapped(rows, {"port": port}, stop=on_error == "stop")

    def rejected(self, rows: DataFrame, *, drop: Sequence[str] = (), unmasked: Sequence[str] = ()) -> DataFrame:
        """The rows that any step rejects, as they were given, with `_error`.

        Each column that the pipeline hides must be listed: under `drop` to leave it out, or `unmasked` to keep it.
        """
        drop, unmasked = ([names] if isinstance(names, str) else list(names) for names in (drop, unmasked))
        rejected = self._mapped(rows, {"port": "errors", "unmasked": drop + unmasked}, stop=False)
        dropped = {name.lower() for name in drop}
        return rejected.drop(*(name for name in rejected.columns if name.lower() in dropped))

    def _mapped(self, rows: DataFrame, request: _Job, *, stop: bool) -> DataFrame:
        job, schema = _plan({**self._job, **request}, to_arrow_schema(rows.schema))

        def transform(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with contextlib.closing(_Node(job)) as node:
                for table in _gathered(batches):
                    _, out, rejected = node.call(table)
                    if stop and rejected.num_rows > 0:
                        raise _rejection(rejected)
                    yield from out.to_batches()

        return rows.mapInArrow(transform, schema)


def register_functions(
    spark: SparkSession, plugin: str, *, grants: _Path | None = None, command: Sequence[str] = _COMMAND
) -> list[str]:
    """Makes a plugin's scalar and aggregate functions callable in Spark SQL, and returns their names."""
    inspected = subprocess.run([*command, "inspect", plugin, "--json"], capture_output=True, text=True, check=False)
    if inspected.returncode != 0:
        raise SluicewayError(inspected.stderr.strip(), "bad-plugin", "usage")
    signatures = json.loads(inspected.stdout)["manifest"]["kinds"].get("function", {}).get("functions", [])
    # Spark cannot call a vectorised function that has no arguments.
    usable = [signature for signature in signatures if signature["arguments"]]
    for signature in usable:
        job = {**_job(grants, command), "path": plugin, "function": signature["name"], "port": "out"}
        spark.udf.register(signature["name"], _udf(job, len(signature["arguments"]), bool(signature.get("aggregate"))))
    return [signature["name"] for signature in usable]


def _udf(job: _Job, arity: int, aggregate: bool) -> Any:
    argument = pa.list_(pa.string()) if aggregate else pa.string()
    job, schema = _plan(job, pa.schema([(f"a{index}", argument) for index in range(arity)]))
    nodes: list[_Node] = []

    def call(*arguments: pa.Array) -> pa.Array | pa.Scalar:
        # Spark unpickles this function for each task and drops it afterwards, which ends the process.
        if not nodes:
            nodes.append(_Node(job))
        if aggregate:
            arguments = tuple(pa.ListArray.from_arrays([0, len(values)], values) for values in arguments)
        _, out, _ = nodes[0].call(pa.table({f"a{index}": values for index, values in enumerate(arguments)}))
        return out[0][0] if aggregate else out[0].combine_chunks()

    udf = arrow_udf(call, schema[0].dataType, ArrowUDFType.GROUPED_AGG if aggregate else ArrowUDFType.SCALAR)
    # Spark's optimiser may repeat, move or drop the calls of a function that it takes to be deterministic.
    return udf if job["repeatable"] else udf.asNondeterministic()


def _job(grants: _Path | None, command: Sequence[str]) -> _Job:
    job = {"protocol": _PROTOCOL, "command": list(command), "folder": os.path.realpath(".")}
    return {**job, "grants": os.path.realpath(grants)} if grants else job


def _plan(job: _Job, schema: pa.Schema) -> tuple[_Job, StructType]:
    """Runs the job on no rows, here on the driver. Gives it with the files that it read, and its result's schema."""
    with contextlib.closing(_Node(job)) as node:
        head, out, _ = node.call(schema.empty_table())
    paths = [Path(path) for path in head["files"]]
    if sum(path.stat().st_size for path in paths) > _MOST_SHIPPED:
        message = f"the pipeline's files are over {_MOST_SHIPPED >> 20} MiB. Join a large table in Spark itself."
        raise SluicewayError(message, "too-large", "usage")
    files = {str(path): base64.b64encode(path.read_bytes()).decode() for path in paths}
    return {**job, "files": files, "repeatable": head["repeatable"]}, from_arrow_schema(
        out.schema, prefer_timestamp_ntz=True
    )


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's batches are too small to be worth a call each."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _CALL_BYTES:
            yield pa.Table.from_batches(held).combine_chunks()
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held).combine_chunks()


def _rejection(rejected: pa.Table) -> SluicewayError:
    error = rejected["_error"][0].as_py()
    column = f', column "{error["column"]}"' if error["column"] else ""
    advice = 'To go on without such rows, pass on_error="discard"; `rejected` gives them.'
    return SluicewayError(f'step "{error["step"]}"{column}: {error["message"]} {advice}', error["code"])


def _end(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(BrokenPipeError):
            pipe.close()
    process.wait()


class _Node:
    """A Sluiceway process at work on one job. It ends when this is closed or dropped, or its own process dies."""

    def __init__(self, job: _Job) -> None:
        try:
            self._process = subprocess.Popen([*job["command"], "task"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except FileNotFoundError as error:
            message = f"{error.filename} was not found. Install Node and Sluiceway on every machine, or set `command`."
            raise SluicewayError(message, "no-node", "usage") from None
        self.close = weakref.finalize(self, _end, self._process)
        self._send(json.dumps(job).encode())

    def call(self, rows: pa.Table) -> tuple[dict[str, Any], pa.Table, pa.Table]:
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, rows.schema) as writer:
            writer.write_table(rows)
        self._send(stream.getvalue())
        head = json.loads(self._receive())
        if "error" in head:
            raise SluicewayError(**head["error"])
        out, rejected = (pa.ipc.open_stream(self._receive()).read_all() for _ in range(2))
        return head, out, rejected

    def _send(self, frame: bytes | pa.Buffer) -> None:
        # A process that has failed reads no more, and its answer says why.
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(len(frame).to_bytes(_PREFIX, "little"))
            self._process.stdin.write(frame)
            self._process.stdin.flush()

    def _receive(self) -> bytes:
        return self._read(int.from_bytes(self._read(_PREFIX), "little"))

    def _read(self, size: int) -> bytes:
        content = self._process.stdout.read(size)
        if len(content) < size:
            message = f"Sluiceway ended with status {self._process.wait()}. This machine's log has its messages."
            raise SluicewayError(message, "node-ended")
        return content
