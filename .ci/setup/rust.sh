conda_env rust 'rust=1.96' 'rust-std-wasm32-unknown-unknown=1.96'
export PATH="$TOOLS/rust/bin:$PATH"
# Every crate then shares one build of the SDK and its macros.
export CARGO_TARGET_DIR="$TOOLS/cargo-target"

lint_rust() {
  local manifest
  git ls-files '*.rs' | xargs rustfmt --check --edition 2024
  for manifest in $(git ls-files '*Cargo.toml'); do
    cargo clippy --quiet --locked --release --target wasm32-unknown-unknown --manifest-path "$manifest" -- -D warnings
  done
}
