# A tag such as v0.2.0 makes a draft release that holds the programs and the site.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      matrix:
        include:
          - { name: linux-x86_64, os: ubuntu-22.04 }
          - { name: linux-x86_64-cuda13, os: ubuntu-22.04, features: cuda }
          - { name: linux-aarch64, os: ubuntu-22.04-arm }
          - { name: macos-aarch64, os: macos-latest }
          - { name: windows-x86_64, os: windows-latest }
    runs-on: ${{ matrix.os }}
    env:
      CUDARC_CUDA_VERSION: "13000"
      FEATURES: ${{ matrix.features }}
      NAME: thermoscope-${{ github.ref_name }}-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update && rustup default stable
      - run: cargo build --locked --release --package thermoscope --features "$FEATURES"
      - run: scripts/bundle target/release "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ env.NAME }}.tar.gz

  site:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update && rustup default stable
      - run: cargo xtask site --download-gallery
      - run: tar -czf "thermoscope-$GITHUB_REF_NAME-site.tar.gz" -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: thermoscope-*-site.tar.gz

  publish:
    needs: [programs, site]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: files
          merge-multiple: true
      - name: Take the notes from the changelog
        run: |
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md >notes.md
          test -s notes.md
      - run: cd files && sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" files/* --draft --verify-tag --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}
