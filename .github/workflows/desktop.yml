name: Desktop

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx install-electron
      - run: npm run build

      - name: Test on Linux, with a tray and a notification daemon
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb dbus-x11 dunst trayer xdotool libnotify4 libglib2.0-bin
          # Ubuntu otherwise denies Chromium the user namespaces that its sandbox needs.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run -a -s '-screen 0 1440x900x24' dbus-run-session -- npx playwright test --project=desktop
      - name: Test
        if: runner.os != 'Linux'
        run: npx playwright test --project=desktop

      - name: Build the installers
        run: npx electron-builder --config.extraMetadata.updateUrl=${{ github.api_url }}/repos/${{ github.repository }}/releases/latest
        env:
          # There is no certificate to sign with.
          CSC_IDENTITY_AUTO_DISCOVERY: 'false'
      - uses: actions/upload-artifact@v4
        with:
          name: installers-${{ matrix.os }}
          path: |
            dist/*.dmg
            dist/*.exe
            dist/*.AppImage
            dist/*.deb
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: test-results-${{ matrix.os }}
          path: test-results
