# Other makers' tools for test/integration/toolchains.test.ts.
# jco takes 360 MB, which is why it is not among the project's own dependencies.
once jco npm install --silent --no-audit --no-fund --prefix "$TOOLS/jco" @bytecodealliance/jco@1.42
python_env wasmtime wasmtime==51.0.0 msgpack==1.2.4
if ! command -v go >/dev/null; then
  conda_env go 'go-nocgo>=1.24'
  PATH="$TOOLS/go/bin:$PATH"
fi
export SLUICEWAY_JCO="$TOOLS/jco/node_modules/.bin/jco" SLUICEWAY_WASMTIME_PYTHON="$TOOLS/wasmtime/bin/python"
