"""Reads and writes tables with pyarrow, DuckDB and openpyxl, for tables.test.ts."""

import datetime
import decimal
import json
import re
import sys

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def read(path):
    if path.endswith(".parquet"):
        return pq.read_table(path)
    return (pa.ipc.open_stream if path.endswith(".arrows") else pa.ipc.open_file)(path).read_all()


def write(table, path, compression="none"):
    if path.endswith(".parquet"):
        pq.write_table(table, path, compression=compression, row_group_size=40)
        return
    options = pa.ipc.IpcWriteOptions(compression=None if compression == "none" else compression)
    new = pa.ipc.new_stream if path.endswith(".arrows") else pa.ipc.new_file
    with new(path, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=33)


def copy(source, target, compression):
    table = read(source)
    table.validate(full=True)
    write(table, target, compression)


def through_duckdb(source, target):
    """DuckDB takes the Arrow table into its own storage, and makes new arrays of that."""
    connection = duckdb.connect()
    connection.from_arrow(read(source)).create("stored")
    write(connection.table("stored").to_arrow_table(), target)


def expanding(folder):
    """Files that decode to many times their size, whose rows it prints with the long values cut to a capital."""
    long = ["a" * 100_000, "b" * 70_000, "c"]
    keys = [None if row % 7 == 3 else row % 3 for row in range(300)]
    coded = pa.DictionaryArray.from_arrays(pa.array(keys, pa.int32()), long)
    offsets = pa.array([None if row % 5 == 1 else row for row in range(300)] + [300], pa.int32())
    nested = {
        "n": pa.array(range(300)),
        "coded": coded,
        "list": pa.ListArray.from_arrays(offsets, coded),
        "struct": pa.StructArray.from_arrays([coded, pa.array(range(300))], ["a", "b"]),
        "map": pa.MapArray.from_arrays(offsets, pa.array(map(str, range(300))), coded),
    }
    pq.write_table(
        pa.table(nested),
        f"{folder}/expanding.parquet",
        store_schema=False,
        write_statistics=False,
    )
    others = {
        "runs": pa.RunEndEncodedArray.from_arrays([100, 101, 300], long),
        "view": coded.dictionary_decode().cast(pa.string_view()),
        "list_view": pa.ListViewArray.from_arrays([row % 2 for row in range(300)], [2] * 300, long),
    }
    table = pa.table(nested | others)
    with pa.ipc.new_file(f"{folder}/expanding.arrow", table.schema) as writer:
        writer.write_table(table)
    print(
        re.sub(
            r"(a{100000}|b{70000})",
            lambda found: found[0][0].upper(),
            json.dumps(table.to_pylist()),
        )
    )


def understated(folder):
    """Small files of 600 long values, whose footers omit their size or give it as 600 bytes."""
    rows, long = 600, "a" * 1_000_000
    delta = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    texts = pa.chunked_array([pa.array([long] * 20)] * (rows // 20))
    lists = pa.chunked_array([pa.array([[long, None]] * 20)] * (rows // 20))
    for name, column, options in [
        ("dictionary", texts, {}),
        ("delta", texts, delta),
        ("delta-v2", texts, {**delta, "data_page_version": "2.0"}),
        ("delta-list", lists, delta),
    ]:
        sink = pa.BufferOutputStream()
        pq.write_table(
            pa.table({"s": column}),
            sink,
            compression="zstd",
            data_page_size=1 << 30,
            write_statistics=["s", "s.list.element"],
            **options,
        )
        # Both are Thrift's varints of five bytes.
        true, false = varint(2 * rows * len(long)), varint(2 * rows)
        data = sink.getvalue().to_pybytes()
        assert true in data or name != "dictionary"
        with open(f"{folder}/{name}.parquet", "wb") as file:
            file.write(data.replace(true, false))


def varint(number):
    return bytes(number >> 7 * at & 127 | (128 if at < 4 else 0) for at in range(5))


def checksums(target):
    table = pa.table({"n": range(5000), "s": [str(n % 50) for n in range(5000)]})
    pq.write_table(
        table,
        target,
        compression="none",
        use_dictionary=["s"],
        write_page_checksum=True,
        data_page_size=999,
    )


def encodings(target):
    """Arrow types that have no column type of the same layout."""
    long = "longer than twelve bytes"
    columns = {
        "null": pa.nulls(2),
        "half": pa.array([1.5, None], pa.float16()),
        "view": pa.array([long, "short"], pa.string_view()),
        "large": pa.array([["a"], None], pa.large_list(pa.large_string())),
        "fixed": pa.array([b"ab", None], pa.binary(2)),
        "pairs": pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)),
        "list_view": pa.ListViewArray.from_arrays([1, 0], [2, 1], [7, 8, 9]),
        "runs": pa.RunEndEncodedArray.from_arrays([2], ["r"]),
        "coded": pa.array(["x", None]).dictionary_encode(),
        "narrow": pa.array([decimal.Decimal("-1.5"), None], pa.decimal32(5, 1)),
        "wide": pa.array([decimal.Decimal("-1.5"), None], pa.decimal256(50, 1)),
        "day": pa.array([datetime.date(1969, 12, 31), None], pa.date64()),
        "clock": pa.array([datetime.time(14, 5), None], pa.time32("s")),
        "span": pa.array([-1500, None], pa.duration("ms")),
        "union": pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]),
    }
    write(pa.table(columns), target)


def int96(target):
    """Timestamps as Spark stores them, some beyond what 64 bits of nanoseconds hold."""
    never = datetime.datetime.fromisoformat("9999-12-31")
    columns = {
        "near": pa.array([1_000_000_001, None], pa.timestamp("ns")),
        "far": pa.array([never, datetime.datetime.fromisoformat("0001-01-01T00:00:00.000001")]),
        "inside": pa.array([{"n": 1, "times": [never]}, None]),
    }
    pq.write_table(
        pa.table(columns),
        target,
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )


def dictionaries(target):
    """A stream whose dictionary grows, and is then replaced."""
    batches = [
        pa.record_batch({"word": pa.DictionaryArray.from_arrays([len(words) - 1], words)})
        for words in (["a"], ["a", "b"], ["c"])
    ]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(target, batches[0].schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def resave(source, target):
    """Prints each cell's type and value, and saves the workbook again."""
    book = openpyxl.load_workbook(source)
    print(json.dumps([[f"{cell.data_type} {cell.value}" for cell in row] for row in book.active]))
    book.save(target)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
