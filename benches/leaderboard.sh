#!/usr/bin/env bash
# Makes docs/leaderboard.md, its SVG and its log. Needs git and Python 3.12, and to build also Rust,
# cmake, libclang and a C++ compiler.
set -euo pipefail

usage="usage: $0 [--data DIR] [--binary WATTPACK] [--python PYTHON] [--out DIR]
  --data DIR         prepared sets (default: fetch them into target/data)
  --binary WATTPACK  a release build with the feature highs (default: build it)
  --python PYTHON    Python 3.12 or later (default: python3.12 or python3)
  --out DIR          the log to resume, and all tables and plots (default: target/leaderboard)"

fail() {
    printf '%s\n' "$1" >&2
    exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
data_directory=
binary=
python=$(command -v python3.12 || echo python3)
output_directory=$root/target/leaderboard
while [ $# -gt 0 ]; do
    [[ $1 != --help && $1 != -h ]] || { printf '%s\n' "$usage" && exit; }
    [ $# -ge 2 ] || fail "$usage"
    case $1 in
        --data) data_directory=$2 ;;
        --binary) binary=$2 ;;
        --python) python=$2 ;;
        --out) output_directory=$2 ;;
        *) fail "$usage" ;;
    esac
    shift 2
done

environment=$root/target/peers
if [ ! -x "$environment/bin/pip" ]; then
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
        fail "Rebalancer needs Python 3.12 or later; name one with --python"
    "$python" -m venv "$environment"
fi
"$environment/bin/pip" install --quiet --disable-pip-version-check -r "$root/benches/peers/requirements.txt"
# Loads the libraries into the page cache, so that the first runs start as quickly as the rest.
for module in highspy ortools.sat.python.cp_model rebalancer; do
    "$environment/bin/python" -c "import $module"
done

if [ -z "$binary" ]; then
    cargo build --locked --release --features highs --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
    binary=$root/target/release/wattpack
fi

if [ -z "$data_directory" ]; then
    data_directory=$root/target/data
    "$binary" dataset prepare vbp cloud-balancing conflicts gap moves etc etc-energy --out "$data_directory"
fi

PATH=$environment/bin:$PATH "$binary" bench "$root/instances/suites/public.toml" \
    --data="$data_directory" --out="$output_directory" --publish="$root/docs"
cp -- "$output_directory/runs.jsonl" "$root/docs/.leaderboard.jsonl.tmp"
mv -- "$root/docs/.leaderboard.jsonl.tmp" "$root/docs/leaderboard.jsonl"
