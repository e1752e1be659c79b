# shellcheck shell=bash
# Runs the steps of a long check, going on after a failure, and times them. Meant to be sourced.

step_lines=()
step_status=0

minutes() { printf '%3d min %02d s' $(($1 / 60)) $(($1 % 60)); }

# step NAME COMMAND...
step() {
  local start=$SECONDS outcome=passed
  echo "==== $1" >&2
  "${@:2}" || outcome=FAILED step_status=1
  step_lines+=("$(minutes $((SECONDS - start)))  $outcome  $1")
  echo "==== ${step_lines[-1]}" >&2
}

# Prints how each step ended and how long it took. Fails if any did.
report_steps() {
  printf '%s\n' "${step_lines[@]}" "$(minutes $SECONDS)  in all"
  return "$step_status"
}
