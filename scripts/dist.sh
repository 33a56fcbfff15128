#!/usr/bin/env bash
# Writes the files of a registry release: a zip for each binary, the manifest and their checksums.
# If GPG_FINGERPRINT names a key, it signs the checksums with it.
#
# Usage: scripts/dist.sh FOLDER [PLATFORM=]BINARY...
# PLATFORM is spelled like linux_amd64, and is this machine's if left out.
set -euo pipefail

fail() {
  echo "error: $*" >&2
  exit 1
}

this_platform() {
  local os arch
  os=$(uname -s | tr '[:upper:]' '[:lower:]')
  case $(uname -m) in
    x86_64) arch=amd64 ;;
    aarch64 | arm64) arch=arm64 ;;
    arm*) arch=arm ;;
    *) fail "this machine's platform is not known. Name it, as in linux_amd64=BINARY." ;;
  esac
  echo "${os}_$arch"
}

# pack [PLATFORM=]BINARY
pack() {
  local platform binary=$1 packed="$work/${name}_v$version"
  if [[ $1 =~ ^([a-z]+_[a-z0-9]+)=(.*)$ ]]; then
    platform=${BASH_REMATCH[1]}
    binary=${BASH_REMATCH[2]}
  else
    platform=$(this_platform)
  fi
  [[ -f $binary ]] || fail "$binary is not a file. Build it first."
  if [[ $platform == windows_* ]]; then
    packed+=.exe
  fi
  install -m 755 "$binary" "$packed"
  zip -q -X -j "$work/${release}_$platform.zip" "$packed" "$repository/LICENSE"
}

checksums() {
  if command -v sha256sum >/dev/null; then
    sha256sum "$@"
  else
    shasum -a 256 "$@"
  fi
}

[[ $# -ge 2 ]] || fail "usage: scripts/dist.sh FOLDER [PLATFORM=]BINARY..."
command -v zip >/dev/null || fail "zip is missing. Install it, then run this again."
folder=$1
shift

repository=$(dirname "$0")/..
name=terraform-provider-sparkfleet
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$repository/Cargo.toml")
release=${name}_$version
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for binary in "$@"; do
  pack "$binary"
done
cp "$repository/terraform-registry-manifest.json" "$work/${release}_manifest.json"
(cd "$work" && checksums "$release"_*.{zip,json} >"${release}_SHA256SUMS")

if [[ -n ${GPG_FINGERPRINT:-} ]]; then
  gpg --batch --local-user "$GPG_FINGERPRINT" --detach-sign "$work/${release}_SHA256SUMS" ||
    fail "could not sign with the key $GPG_FINGERPRINT."
else
  echo "Not signed: the registry needs GPG_FINGERPRINT set to your signing key." >&2
fi

# An earlier run's signature or zip would not match the new checksums.
mkdir -p "$folder"
rm -f "$folder/$release"_*
mv "$work/$release"_* "$folder"
ls -1 "$folder/$release"_*
