# Builds the wheels, the npm package and the playground for a tag, and attaches them to its run. It publishes nothing.
name: Packages
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  wheels:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out wheels
          manylinux: 2_28
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheels

  # One npm package holds the native module of each platform that has binaries.
  modules:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: node js/scripts/addon.js
      - uses: actions/upload-artifact@v4
        with:
          name: module-${{ matrix.os }}
          path: js/addon

  javascript:
    needs: modules
    # Packing builds this platform's module again, and an older C library lets it run in more places.
    runs-on: ubuntu-22.04
    defaults:
      run:
        working-directory: js
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: module-*
          path: js/addon
          merge-multiple: true
      - run: npm ci && npm pack && npm run site
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: js/*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: playground
          path: js/site
