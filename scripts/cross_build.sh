#!/usr/bin/env bash
# Builds a release binary for each platform, on any machine, and prints PLATFORM=BINARY for each.
# `scripts/tools.sh dist` installs what it needs.
#
# Usage: scripts/cross_build.sh PLATFORM...
set -euo pipefail

cd "$(dirname "$0")/.."
PATH="$PWD/.tools/rust/bin:$PWD/.tools/dist-venv/bin:$PATH"
# conda-forge has no standard library for musl or MinGW, so it is built from source. Cargo's flag
# for that is not stable yet.
export RUSTC_BOOTSTRAP=1
# The allocator's build would record the time, and so change the checksum in users' lock files.
export SOURCE_DATE_EPOCH=0
# Zig refuses C that uses the time at all, and the allocator's build waives that only on Unix.
export CFLAGS_x86_64_pc_windows_gnu=-Wno-error=date-time
# The path of the checkout may have spaces.
export CC_SHELL_ESCAPED_FLAGS=1
target_folder=${CARGO_TARGET_DIR:-target}/cross

fail() {
  echo "error: $*" >&2
  exit 1
}

rust_target() {
  case $1 in
    linux_amd64) echo x86_64-unknown-linux-musl ;;
    linux_arm64) echo aarch64-unknown-linux-musl ;;
    windows_amd64) echo x86_64-pc-windows-gnu ;;
    darwin_amd64) echo x86_64-apple-darwin ;;
    darwin_arm64) echo aarch64-apple-darwin ;;
    *) fail "$1 is not a known platform. Choose from linux_amd64, linux_arm64, windows_amd64, darwin_amd64 and darwin_arm64." ;;
  esac
}

# Zig's linker crashes on AWS-LC's objects for macOS, so Rust's own links them.
use_macos_stand_ins() {
  local libraries="$target_folder/macos" zig name headers
  zig=$(python3 -c 'import ziglang; print(ziglang.__path__[0])')
  mkdir -p "$libraries"
  for name in System c m iconv; do
    ln -sf "$zig/lib/libc/darwin/libSystem.tbd" "$libraries/lib$name.tbd"
  done
  printf -v headers %q "-I$PWD/scripts/macos"
  unset SDKROOT
  # Zig compiles C for this version.
  export MACOSX_DEPLOYMENT_TARGET=13.0
  export "CFLAGS_${target//-/_}=$headers"
  flags+=(-- -C linker=rust-lld -L "native=$libraries" -L framework=scripts/macos)
}

[[ $# -gt 0 ]] || fail "usage: scripts/cross_build.sh PLATFORM..."
for platform in "$@"; do
  rust_target "$platform" >/dev/null
done

for platform in "$@"; do
  target=$(rust_target "$platform")
  flags=(--bin terraform-provider-sparkfleet --target "$target" --target-dir "$target_folder")
  if [[ $platform == linux_* ]]; then
    # Rust's own copy of musl comes only with a prebuilt standard library, so Zig supplies it.
    flags+=(-- -C link-self-contained=no)
  elif [[ $platform == darwin_* ]]; then
    use_macos_stand_ins
  fi
  cargo-zigbuild rustc --locked --release -Zbuild-std=std,panic_unwind "${flags[@]}" >&2
  binary=$target_folder/$target/release/terraform-provider-sparkfleet
  if [[ $platform == windows_* ]]; then
    binary+=.exe
  fi
  echo "$platform=$binary"
done
