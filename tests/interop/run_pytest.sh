#!/usr/bin/env bash
# Runs the tests in this folder with the Python given.
exec "$1" -m pytest tests/interop -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --junitxml="$XML_OUTPUT_FILE" -ra
