# What .ci/run and the scripts in .ci/setup install with. Tools are kept outside the checkout, for later runs.

TOOLS="${XDG_CACHE_HOME:-$HOME/.cache}/sluiceway-ci"
mkdir -p "$TOOLS"

stage() { printf '\n=== %s (at %d s)\n' "$1" "$SECONDS"; }

# apt_install PACKAGE...
apt_install() {
  local installed
  installed=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
  if ((installed == $#)); then return; fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# once NAME COMMAND...: makes $TOOLS/NAME afresh, unless the same command has already made it.
once() {
  local folder="$TOOLS/$1"
  shift
  if [[ -f "$folder/.made-by" && "$(<"$folder/.made-by")" == "$*" ]]; then return; fi
  rm -rf "$folder"
  "$@"
  echo "$*" >"$folder/.made-by"
}

# conda_env NAME SPEC...
conda_env() { once "$1" micromamba create --quiet --yes --prefix "$TOOLS/$1" --channel conda-forge "${@:2}"; }

# python_env NAME REQUIREMENT...
python_env() { once "$1" make_venv "$TOOLS/$1" "${@:2}"; }
make_venv() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# on_exit COMMAND: runs it when CI ends, however it ends.
exit_commands=()
on_exit() { exit_commands+=("$1"); }
run_exit_commands() { for command in "${exit_commands[@]}"; do eval "$command" || true; done; }
trap run_exit_commands EXIT
