# Copy to .github/workflows/, and set the repository variable WVBENCH_SOURCE to where pip finds wvbench:
# git+https://HOST/OWNER/wvbench@COMMIT, or the path of a copy in your repository, such as ./vendor/wvbench.
# Commit the baseline, made with: wvbench evaluate vectors.txt --json baseline.json
name: Word vectors

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install wvbench
        env:
          WVBENCH_SOURCE: ${{ vars.WVBENCH_SOURCE }}
        # pip takes a bare folder name for a package on PyPI, so a path always gets its ./
        run: |
          case "${WVBENCH_SOURCE:?set the repository variable WVBENCH_SOURCE}" in
            *://* | /*) pip install "$WVBENCH_SOURCE" ;;
            *) pip install "./$WVBENCH_SOURCE" ;;
          esac
      # If the vectors are not in the repository, train or fetch them here.
      - name: Gate the vectors
        run: >-
          wvbench gate vectors.txt --baseline baseline.json
          --summary "$GITHUB_STEP_SUMMARY" --junit gate/junit.xml --report gate/report.html
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: wvbench-gate
          path: gate/
