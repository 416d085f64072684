#!/usr/bin/env bash
# Installs the package from its wheel, from its sdist and from this repository's last commit, each
# in a new environment outside the checkout, and solves a problem there.
#
#   PROFILE           the cargo profile: release, or dev to build sooner
#   CARGO_TARGET_DIR  where the three builds share their dependencies: target/install
set -euo pipefail
cd "$(dirname "$0")/../.."

checkout=$PWD
mkdir -p "${CARGO_TARGET_DIR:=target/install}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR MATURIN_PEP517_ARGS="--profile ${PROFILE:-release}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install_and_solve() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir "$2"
    "$1/bin/wattpack" generate placement --vms 100 -o fleet.json
    "$1/bin/python" -c 'import wattpack; print(repr(wattpack.solve(wattpack.read("fleet.json"), evaluations=1000)))'
}

python3 -m venv tools
tools/bin/pip install --quiet --disable-pip-version-check maturin
tools/bin/maturin sdist --manifest-path "$checkout/python/Cargo.toml" --out dist
tools/bin/maturin build --manifest-path "$checkout/python/Cargo.toml" --out dist --profile "${PROFILE:-release}"
install_and_solve from-wheel dist/*.whl
install_and_solve from-sdist dist/*.tar.gz
install_and_solve from-git "git+file://$checkout#subdirectory=python"
echo "All three installs work."
