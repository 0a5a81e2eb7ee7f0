"""Runs the mask plugin under Wasmtime, with nothing of Sluiceway's host.

Usage: run_wasmtime.py PLUGIN.wasm, with a JSON list of texts on standard input. Prints them masked.
"""

import itertools
import json
import struct
import sys

import msgpack
from wasmtime import Engine, Store
from wasmtime.component import Component, Linker


def text_buffers(values: list[str]) -> list[bytes]:
    encoded = [value.encode() for value in values]
    offsets = itertools.accumulate(map(len, encoded), initial=0)
    return [b"", struct.pack(f"<{len(values) + 1}i", *offsets), b"".join(encoded)]


def text_values(buffers: list[bytes | None]) -> list[str]:
    _validity, packed, text = (buffer for buffer in buffers if buffer is not None)
    offsets = [offset for (offset,) in struct.iter_unpack("<i", packed)]
    return [text[start:end].decode() for start, end in itertools.pairwise(offsets)]


def mask(path: str, values: list[str]) -> list[str]:
    engine = Engine()
    store = Store(engine)
    component = Component.from_file(engine, path)
    linker = Linker(engine)
    linker.define_unknown_imports_as_traps(component)
    instance = linker.instantiate(store, component)

    def call(interface: str, name: str, *arguments: object) -> bytes | None:
        exported = instance.get_export_index(store, f"sluiceway:plugin/{interface}@0.1.0")
        function = instance.get_func(store, instance.get_export_index(store, name, exported))
        result = function(store, *arguments)
        function.post_return(store)
        return result

    setup = {
        "kind": "transform",
        "step": "masked",
        "properties": {"columns": ["card"], "keep": 4, "char": "x"},
        "inputs": {"in": [{"name": "card", "type": {"kind": "text"}}]},
        "preview": False,
        "form": False,
    }
    call("lifecycle", "configure", msgpack.packb(setup))
    call("lifecycle", "open")
    reply = call("transform", "process", 0, msgpack.packb({"rows": len(values), "buffers": text_buffers(values)}))
    return text_values(msgpack.unpackb(reply)["outputs"][0]["buffers"])


if __name__ == "__main__":
    json.dump(mask(sys.argv[1], json.load(sys.stdin)), sys.stdout)
