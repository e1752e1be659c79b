# shellcheck shell=bash
# Runs the test cases of a shell script. Meant to be sourced.

fail() {
  echo "$*"
  exit 1
}

expect_equal() { [[ $1 == "$2" ]] || fail "expected \"$2\", got \"$1\""; }

# Runs each function test_* after set_up, in a subshell, and reports as GoogleTest does.
# run_cases SUITE
run_cases() {
  local status=0 name failure
  echo "<testsuites><testsuite name=\"$1\">" >"$XML_OUTPUT_FILE"
  for name in $(compgen -A function test_); do
    failure=
    if ! (set_up && "$name"); then
      echo "FAILED: $name"
      failure='<failure/>'
      status=1
    fi
    echo "<testcase name=\"$name\">$failure</testcase>" >>"$XML_OUTPUT_FILE"
  done
  echo '</testsuite></testsuites>' >>"$XML_OUTPUT_FILE"
  return "$status"
}
