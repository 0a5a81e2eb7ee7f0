# Biome covers TypeScript, AssemblyScript, JSON and CSS. These cover the shell and Python scripts.
conda_env linters 'shellcheck=0.11' 'ruff=0.16'

lint_shell() {
  # Setup scripts set variables for each other, and are found by listing their folder.
  "$TOOLS/linters/bin/shellcheck" --shell=bash --external-sources --exclude=SC1090,SC2034 .ci/run .ci/*.sh .ci/setup/*.sh
}

lint_python() {
  "$TOOLS/linters/bin/ruff" check --no-cache .
  "$TOOLS/linters/bin/ruff" format --no-cache --check --line-length 120 --exclude '*.md' .
}
