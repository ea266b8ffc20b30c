#!/usr/bin/env bash
# Fuzzes each target in turn, on stable Rust and without a sanitizer, since the code under test has no `unsafe`.
# Usage: fuzz/run.sh [SECONDS [TARGET...]]. An input that fails is kept in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")"

seconds=${1:-120}
targets=("${@:2}")
((${#targets[@]})) || targets=(path quantity duration review expression yaml grammar)

host=$(rustc --print host-tuple)
coverage=(level=4 inline-8bit-counters pc-table trace-compares)

failed=0
for target in "${targets[@]}"; do
  echo "== $target"
  # Few mutated bytes get past the parser, so the evaluator has a generator of its own. It prints a failure's seed.
  if [[ $target == grammar ]]; then
    (cd .. && FUZZ_SECONDS=$seconds FUZZ_SEED=${FUZZ_SEED:-$((RANDOM << 32))} \
      cargo test -p lockstep-core --lib expression::fuzz -- --nocapture) || failed=1
    continue
  fi

  # With an explicit target, build scripts and macros are not instrumented.
  RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --bin "$target" --target "$host" --target-dir ../target
  mkdir -p "corpus/$target" artifacts
  # One seed a line. Those of `yaml` spell their line breaks as \n.
  format=%s
  [[ $target == yaml ]] && format=%b
  number=0
  while IFS= read -r seed; do
    number=$((number + 1))
    # shellcheck disable=SC2059
    printf -- "$format" "$seed" >"corpus/$target/seed-$number"
  done <"seeds/$target.txt"

  "../target/$host/debug/$target" "corpus/$target" -max_total_time="$seconds" -timeout=30 -close_fd_mask=2 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="artifacts/$target-" || failed=1
done
exit "$failed"
