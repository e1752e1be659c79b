#!/usr/bin/env bash
# Runs the tests in this folder with the Python given, and any further options for pytest.
exec "$1" -m pytest tests/interop -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --junitxml="$XML_OUTPUT_FILE" -ra "${@:2}"
