# Copy this to .github/workflows/, and set the two variables under `env`.
# It fails if a pull request makes a kernel slower, or loses it a backend.
name: Kernels

# Not `pull_request_target`: the job runs the pull request's code, so it must get no secrets.
on: pull_request

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  KERNEL_FILE: mine.py
  # Further options of `arraybench compare`.
  OPTIONS: --backend numpy,numba,jax-cpu

defaults:
  run:
    shell: bash

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # GitHub checks out the pull request merged into its base, which is the first parent.
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: python -m pip install --requirement requirements-bench.txt

      - name: Compare base and head
        run: |
          out=$RUNNER_TEMP/arraybench
          mkdir -p "$out"
          read -ra options <<< "$OPTIONS"
          say() { echo "$1" | tee -a "$GITHUB_STEP_SUMMARY"; }

          head=$(git rev-parse HEAD)
          if ! base=$(git rev-parse --quiet --verify 'HEAD^1'); then
            say "The checkout lacks the base commit. Set fetch-depth to 2 or more."
            exit 1
          fi
          trap 'git checkout --quiet --force "$head"' EXIT

          # Fails if nothing could be measured. Exit code 1 means that some point is wrong or failed.
          measure() {
            git checkout --quiet --force "$1" || exit
            arraybench compare "$KERNEL_FILE" "${options[@]}" --output "$out/$2.jsonl" ||
              [[ $? == 1 && -f $out/$2.jsonl ]]
          }
          judge() {
            status=0
            arraybench diff "$out/base-$1.jsonl" "$out/head-$1.jsonl" --format markdown \
              > "$out/summary.md" 2> "$out/errors.txt" || status=$?
            cat "$out/errors.txt"
          }

          if ! measure "$head" head-1; then
            say "The pull request's kernels could not be measured. The job's log says why."
            exit 1
          fi
          if ! git cat-file -e "$base:./$KERNEL_FILE" 2> /dev/null; then
            say "The base has no kernel file, so nothing was compared."
            exit 0
          fi
          if ! measure "$base" base-1; then
            say "The base's kernels could not be measured, so nothing was compared."
            exit 0
          fi
          judge 1

          # A shared runner can slow one run down, so a failure must repeat in the other order.
          if [[ $status == 1 ]]; then
            measure "$base" base-2
            measure "$head" head-2
            judge 2
            if [[ $status == 0 ]]; then
              say "A first comparison failed, but this second one did not confirm it."
              say ""
            fi
          fi

          if [[ $status != 2 ]]; then
            tee -a "$GITHUB_STEP_SUMMARY" < "$out/summary.md"
          elif grep --quiet "no ranked point in common" "$out/errors.txt"; then
            say "Base and head have no kernel and size in common, so nothing was compared."
            status=0
          else
            say "The two runs could not be compared. The job's log says why."
          fi
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: arraybench-records
          path: ${{ runner.temp }}/arraybench/*.jsonl
          if-no-files-found: ignore
