#!/usr/bin/env bash
# Runs the tests in the calling target's folder with the Python given, and any further options for
# pytest.
folder=${TEST_TARGET#*//}
exec "$1" -m pytest "${folder%:*}" -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --junitxml="$XML_OUTPUT_FILE" -ra "${@:2}"
