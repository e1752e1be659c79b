#!/usr/bin/env bash
# Runs the tests in the calling target's folder with the Python given, and any further options for
# pytest.
folder=${TEST_TARGET#*//}
if [[ -n ${ASAN_COMPILER:-} ]]; then
  # An instrumented extension needs the sanitizers first in its process, and they need libstdc++ from
  # the start. Python frees little at its exit.
  runtimes=$(for name in asan ubsan stdc++; do "$ASAN_COMPILER" "-print-file-name=lib$name.so"; done)
  export LD_PRELOAD=${runtimes//$'\n'/:} ASAN_OPTIONS=detect_leaks=0
fi
exec "$1" -m pytest "${folder%:*}" -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --junitxml="$XML_OUTPUT_FILE" -ra "${@:2}"
