# Builds, signs and drafts a release for each tag such as v1.2.3.
# It needs the secret GPG_PRIVATE_KEY: an armoured RSA key without a passphrase.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  BINARY: terraform-provider-sparkfleet

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux_arm64, target: aarch64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux_arm, target: arm-unknown-linux-musleabihf, os: ubuntu-24.04 }
          - { platform: darwin_amd64, target: x86_64-apple-darwin, os: macos-15 }
          - { platform: darwin_arm64, target: aarch64-apple-darwin, os: macos-15 }
          - { platform: windows_amd64, target: x86_64-pc-windows-msvc, os: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
      # Keeps the time of the build out of the binary.
      SOURCE_DATE_EPOCH: "0"
      # Windows runners have no assembler for the TLS library.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the package's version
        run: grep -F "version = \"${GITHUB_REF_NAME#v}\"" <(head -n 5 Cargo.toml)
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Build a static binary
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          export PATH="$RUNNER_TEMP/zig/bin:$PATH"
          pip install cargo-zigbuild==0.24.1
          cargo zigbuild --locked --release --target "$TARGET"
          file "target/$TARGET/release/$BINARY" | grep -E 'statically|static-pie'
      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --locked --release --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/${{ matrix.target }}/release/${{ env.BINARY }}${{ matrix.suffix }}
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - name: Import the signing key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          gpg --batch --import <<<"$GPG_PRIVATE_KEY"
          fingerprint=$(gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" && !seen++ { print $10 }')
          echo "GPG_FINGERPRINT=${fingerprint:?the secret holds no private key}" >>"$GITHUB_ENV"
      - name: Write the release files
        run: |
          binaries=()
          for binary in binaries/*/*; do
            binaries+=("$(basename "$(dirname "$binary")")=$binary")
          done
          scripts/dist.sh dist "${binaries[@]}"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
