# A tag such as v1.2.3 leaves a draft release, with an installer for each platform.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  installer:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A .deb runs only where the C library is as new as its builder's, so this is an old one.
          - { runner: ubuntu-22.04, bundle: deb }
          - { runner: macos-latest, bundle: dmg }
          - { runner: windows-latest, bundle: nsis, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Choose Rust
        run: rustup toolchain install stable --profile minimal && rustup default stable

      - name: Build the Debian package
        if: matrix.bundle == 'deb'
        run: scripts/package

      - name: Build the installer
        if: matrix.bundle != 'deb'
        env:
          BUNDLE: ${{ matrix.bundle }}
          SUFFIX: ${{ matrix.suffix }}
        run: |
          cargo build --locked --release --package shiponce
          # Tauri looks for a bundled program under a name that ends with its target.
          mkdir target/sidecar
          cp "target/release/shiponce$SUFFIX" "target/sidecar/shiponce-$(rustc --print host-tuple)$SUFFIX"
          npx --yes @tauri-apps/cli@2.13.0 build --config packaging/bundle.json --bundles "$BUNDLE" \
            -- --locked --package shiponce-desktop

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.bundle }}
          if-no-files-found: error
          path: |
            target/release/*.deb
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe

  release:
    if: github.ref_type == 'tag'
    needs: installer
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: installers
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mapfile -t files < <(find installers -type f)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes "${files[@]}"
