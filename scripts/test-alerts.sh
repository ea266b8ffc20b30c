#!/usr/bin/env bash
# Checks and tests the alert rules. Needs promtool on PATH; `make test-alerts` sees to that.
set -euo pipefail

source=$(dirname "${BASH_SOURCE[0]}")/../deploy/prometheus
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The spec of a PrometheusRule is a plain rule file.
sed '1,/^spec:/d' "$source/rules.yaml" >"$work/rules.yaml"
cp "$source/rules.test.yaml" "$work"
cd "$work"
promtool check rules rules.yaml
promtool test rules rules.test.yaml
