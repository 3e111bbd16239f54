name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  pocl:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    env:
      RISE_DEVICE: pocl
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install PoCL, build, lint and test
        run: .ci/run
      - name: Describe and test the driver
        if: ${{ !cancelled() && hashFiles('build/rise') != '' }}
        run: |
          mkdir -p build/reports
          build/rise devices --json > build/reports/devices.json
          build/rise doctor -o build/reports/doctor.json -o build/reports/doctor.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: driver-reports
          path: build/reports
          if-no-files-found: ignore
