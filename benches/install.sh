#!/usr/bin/env bash
# Installs wattpack from this repository's last commit and from its package archive, and tries both
# binaries outside the checkout. Then runs examples/fleet.rs as a new crate that depends on the package.
#
#   PROFILE           the cargo profile: release, or dev to build sooner
#   CARGO_FLAGS       more flags for every build, such as "--jobs 1"
#   CARGO_TARGET_DIR  where the three builds share their dependencies: target/install
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
mkdir -p "${CARGO_TARGET_DIR:=target/install}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR
read -ra flags <<<"--profile ${PROFILE:-release} ${CARGO_FLAGS:-}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Installs into the folder $1 from the source that the other arguments name, and solves a fleet there.
install_and_solve() (
    cargo install --locked --root "$scratch/$1" "${flags[@]}" "${@:2}"
    cd "$scratch/$1"
    bin/wattpack generate placement --vms 100 -o fleet.json
    bin/wattpack solve fleet.json --evaluations 1000 --threads 1 -o plan.json
    bin/wattpack check fleet.json plan.json
)

cargo package --locked --allow-dirty --no-verify
version=$(cargo pkgid | sed 's/.*[#@]//')
package=$scratch/wattpack-$version
# With the archive's own dates, cargo would take an earlier build for this one.
tar -xmzf "$CARGO_TARGET_DIR/package/wattpack-$version.crate" -C "$scratch"

cd "$scratch"
install_and_solve from-git --git "file://$checkout" wattpack
install_and_solve from-archive --path "$package"

cargo new --quiet --vcs none embedder
cd embedder
cargo add --quiet --path "$package"
cp "$package/examples/fleet.rs" src/main.rs
# The same versions and profiles, so that no dependency is built again.
cp "$package/Cargo.lock" .
sed -n '/^\[profile\./,/^$/p' "$package/Cargo.toml" >>Cargo.toml
cargo run "${flags[@]}"

echo "Both installs and the new crate work."
