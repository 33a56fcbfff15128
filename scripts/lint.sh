#!/usr/bin/env bash
# Runs every formatter check, linter and type checker. `make lint` installs them first.
set -euo pipefail

cd "$(dirname "$0")/.."
PATH="$PWD/.tools/bin:$PWD/.tools/venv/bin:$PWD/.tools/node/node_modules/.bin:$PATH"
export NODE_PATH="$PWD/.tools/node/node_modules"

# check COMMAND... -- PATHSPEC...: runs the command on the project's matching files.
check() {
  local command=() files=() file
  while [[ $1 != -- ]]; do
    command+=("$1")
    shift
  done
  while IFS= read -r -d '' file; do
    files+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard "$@")

  if [[ ${#files[@]} -gt 0 ]]; then
    echo "${command[*]} (${#files[@]} files)"
    "${command[@]}" "${files[@]}"
  fi
}

check shellcheck -- '*.sh' .ci/run
check actionlint -- '.github/workflows/*.yml'
check ruff check --no-cache -- '*.py'
check ruff format --no-cache --check -- '*.py'
check eslint --config scripts/eslint.config.cjs -- '*.ts' '*.mjs' '*.cjs'
# The cdktf stacks need generated bindings, so their tests type-check them.
check mypy --strict --cache-dir .tools/mypy-cache -- '*.py' ':!tests' ':!examples/cdktf'

cargo fmt --check
cargo clippy --locked --all-targets --test replay -- -D warnings
