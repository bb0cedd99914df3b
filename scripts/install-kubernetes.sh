#!/usr/bin/env bash
# Usage: install-kubernetes.sh MINOR
# Installs the API server and the controller manager of a version such as 1.30 from conda-forge into
# .tools/kubernetes/MINOR.
set -euo pipefail
cd "$(dirname "$0")/.."

list=$(mktemp)
trap 'rm -f "$list"' EXIT
grep "^kubernetes-server=$1\." scripts/kubernetes.txt >"$list" ||
  { echo "scripts/kubernetes.txt has no Kubernetes $1." >&2; exit 1; }
scripts/install-tools.sh "$list" ".tools/kubernetes/$1"
