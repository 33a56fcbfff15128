#!/usr/bin/env bash
# Puts the tools that the demo, the tests, the linters and a release need into .tools.
# What is already there at its pinned version is left alone.
#
# Usage: scripts/tools.sh demo|test|lint|dist...
#
# Everything else finds a tool by a path without a version:
#   .tools/bin/NAME         programs
#   .tools/providers/NAME   the official providers, as VERSION/PLATFORM/BINARY
#   .tools/venv             Python, with scripts/requirements.txt
#   .tools/rust             Rust, with its standard library's source
#   .tools/dist-venv        Python, with scripts/requirements-dist.txt
#   .tools/node             the npm packages of scripts/package.json
set -euo pipefail

TERRAFORM=1.15.5
OLDEST_TERRAFORM=1.11.2
OPENTOFU=1.11.5
AWS_PROVIDER=6.46.0
GOOGLE_PROVIDER=7.33.0
NODE=22.22.3
GNUPG=2.5.18
ZIP=3.0
POWERSHELL=7.6.6
SHELLCHECK=0.11.0
ACTIONLINT=1.7.12
RUST=1.95.0

cd "$(dirname "$0")/.."
mkdir -p .tools/bin .tools/providers

fail() {
  echo "error: $*" >&2
  exit 1
}

conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# conda_package NAME VERSION [COMPANION...]: installs them into .tools/NAME-VERSION.
conda_package() {
  local name=$1 version=$2 client
  local prefix="$PWD/.tools/$name-$version"
  [[ -e $prefix/.complete ]] && return

  client=$(conda_client) ||
    fail "$name $version comes from conda-forge. Install micromamba, mamba or conda, then run this again."
  echo "Installing $name $version into .tools" >&2
  rm -rf "$prefix"
  "$client" create --quiet --yes --override-channels --channel conda-forge --prefix "$prefix" "$name=$version" "${@:3}" >&2 ||
    fail "could not install $name $version. Check that $client reaches conda-forge, and that it has this package for your platform."
  touch "$prefix/.complete"
}

# link TARGET NAME: gives something in .tools a second name, one folder deep.
link() {
  [[ $(readlink ".tools/$2") == "../$1" ]] || ln -sfn "../$1" ".tools/$2"
}

# program PACKAGE VERSION COMMAND [ALIAS]
program() {
  conda_package "$1" "$2"
  link "$1-$2/bin/$3" "bin/${4:-$3}"
}

# official_provider NAME VERSION
official_provider() {
  conda_package "terraform-provider-$1" "$2"
  link "terraform-provider-$1-$2/plugins/registry.terraform.io/hashicorp/$1" "providers/$1"
}

# python_packages FOLDER REQUIREMENTS
python_packages() {
  local venv=.tools/$1 requirements=scripts/$2
  cmp -s "$requirements" "$venv/requirements.txt" && return

  echo "Installing Python packages into $venv" >&2
  python3 -m venv "$venv" ||
    fail "this needs Python 3.10 or later with its venv module (on Debian: python3-venv)."
  "$venv/bin/python" -m pip install --quiet --requirement "$requirements" >&2 ||
    fail "could not install $requirements. Check that pip reaches PyPI."
  cp "$requirements" "$venv/requirements.txt"
}

node_packages() {
  program nodejs "$NODE" node
  cmp -s scripts/package-lock.json .tools/node/installed.json && return

  echo "Installing npm packages into .tools" >&2
  mkdir -p .tools/node
  cp scripts/package.json scripts/package-lock.json .tools/node
  (
    PATH="$PWD/.tools/nodejs-$NODE/bin:$PATH"
    cd .tools/node && npm ci --ignore-scripts --no-audit --no-fund --loglevel error >&2
  ) || fail "could not install scripts/package.json. Check that npm reaches its registry."
  cp scripts/package-lock.json .tools/node/installed.json
}

demo_tools() {
  command -v terraform >/dev/null && return
  command -v tofu >/dev/null && return

  conda_client >/dev/null ||
    fail "the demo needs terraform or tofu on PATH. Install either, or install micromamba and this script fetches Terraform."
  program terraform "$TERRAFORM" terraform
}

test_tools() {
  program terraform "$TERRAFORM" terraform
  program terraform "$OLDEST_TERRAFORM" terraform terraform-oldest
  program opentofu "$OPENTOFU" tofu
  official_provider aws "$AWS_PROVIDER"
  official_provider google "$GOOGLE_PROVIDER"
  program gnupg "$GNUPG" gpg
  program zip "$ZIP" zip
  conda_package powershell "$POWERSHELL"
  link "powershell-$POWERSHELL/powershell/pwsh" bin/pwsh
  python_packages venv requirements.txt
  node_packages
}

lint_tools() {
  program shellcheck "$SHELLCHECK" shellcheck
  program actionlint "$ACTIONLINT" actionlint
  python_packages venv requirements.txt
  node_packages
}

dist_tools() {
  conda_package rust "$RUST" "rust-src=$RUST"
  ln -sfn "rust-$RUST" .tools/rust
  program zip "$ZIP" zip
  python_packages dist-venv requirements-dist.txt
}

command -v cargo >/dev/null || fail "cargo is missing. Install Rust with rustup."
command -v cc >/dev/null || fail "a C compiler is missing (on Debian: build-essential)."
[[ $# -gt 0 ]] || fail "usage: scripts/tools.sh demo|test|lint|dist..."

for purpose in "$@"; do
  case $purpose in
    demo | test | lint | dist) "${purpose}_tools" ;;
    *) fail "no tools are known for '$purpose'. Choose from demo, test, lint and dist." ;;
  esac
done
