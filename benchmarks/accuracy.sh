#!/usr/bin/env bash
# The accuracy table of docs/results.md: accuracy.sh VAL_FOLDER OUT_FOLDER [options for detect]
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 VAL_FOLDER OUT_FOLDER [options for detect]" >&2; exit 2; }
val=$1 out=$2
shift 2
detector=$(dirname "$0")/../.venv/bin/flying-object-detector

for set in air_to_air pasted empty_sky ground_thermal ground_visible; do
  "$detector" detect "$val/$set"/*.mp4 --mot "$out/$set" --min-score 0.01 "$@" >/dev/null
  echo "$set $("$detector" evaluate "$val/$set" "$out/$set" --report "$out/$set.html")"
done
