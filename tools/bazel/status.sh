#!/usr/bin/env bash
# Tells Bazel the commit that `tandem --version` shows.
[[ -e .git ]] && commit=$(git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null) &&
  echo "STABLE_TANDEM_COMMIT $commit"
exit 0
