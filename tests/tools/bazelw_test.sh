#!/usr/bin/env bash
# Runs ./bazelw with stand-ins for the installer and for Bazel, and a PATH that holds neither a
# real installer nor a program that could download one.
# shellcheck disable=SC2329 # The cases are found by their names.
set -uo pipefail
# shellcheck source=tests/tools/cases.sh
source tests/tools/cases.sh

readonly BAZELW=$PWD/bazelw

# Writes a program that "creates" an environment whose Bazel prints its arguments, one to a line.
# It logs its calls, fails while $work/fail exists, and waits while $work/hold does.
write_installer() {
  cat >"$1" <<SCRIPT
#!/bin/bash
echo "\$*" >>"$work/installs"
while [[ \$1 != --prefix ]]; do shift; done
mkdir -p "\$2/bin" "\$2/share/bazel/install/id"
echo started >>"\$2/attempts"
for _ in {1..600}; do [[ -e $work/hold ]] && sleep 0.1; done
[[ -e $work/fail ]] && echo "no such package" && exit 1
touch "\$2/share/bazel/install/id/A-server.jar"
printf '#!/bin/bash\nprintf "%%s\\\\n" "\$@"\n' >"\$2/bin/bazel-real"
chmod +x "\$2/bin/bazel-real"
SCRIPT
  chmod +x "$1"
}

# stand_in PROGRAM OUTPUT
stand_in() {
  rm -f "$work/bin/$1"
  printf '#!/bin/bash\nprintf "%s\\n"\n' "$2" >"$work/bin/$1"
  chmod +x "$work/bin/$1"
}

set_up() {
  work=$(mktemp -d "$TEST_TMPDIR/case.XXXXXX")
  mkdir "$work/bin"
  local program
  for program in awk bash cat chmod cp cut date dirname env find flock mkdir mv nproc readlink rm \
    sed sha256sum sleep stat tail touch uname; do
    ln -s "$(type -P "$program")" "$work/bin/"
  done
  stand_in df 'header\\ndisk 0 0 99999999'
  write_installer "$work/bin/micromamba"
  export TANDEM_CACHE=$work/cache
}

bazelw() { PATH=$work/bin "$BAZELW" "$@"; }

expect_success() { bazelw version >"$work/output" 2>&1 || fail "it failed: $(<"$work/output")"; }

expect_refusal() {
  bazelw version >"$work/output" 2>&1 && fail "it did not refuse"
  grep -qF "$1" "$work/output" || fail "it did not say \"$1\": $(<"$work/output")"
}

await() {
  for _ in {1..600}; do
    "$@" 2>/dev/null && return
    sleep 0.1
  done
  fail "gave up on: $*"
}

installs() { cat "$work/installs" 2>/dev/null | wc -l; }

offer_download() {
  mv "$work/bin/micromamba" "$work/release"
  sha256sum "$work/release" >"$work/release.sha256"
  export TANDEM_MICROMAMBA_URL=file://$work/release
}

test_arguments_arrive_unchanged() {
  expect_equal "$(bazelw run '//a:b' -- 'out=my runs' '' '*' | tail -n 6)" $'run\n//a:b\n--\nout=my runs\n\n*'
}

test_the_environment_is_created_once_and_from_conda_forge_alone() {
  expect_success
  expect_success
  expect_equal "$(installs)" 1
  grep -q -- '--override-channels --channel conda-forge bazel=' "$work/installs" || fail "$(<"$work/installs")"
}

test_mamba_and_conda_serve_too() {
  mv "$work/bin/micromamba" "$work/bin/mamba"
  expect_success
  mv "$work/bin/mamba" "$work/bin/conda"
  TANDEM_CACHE=$work/other expect_success
  expect_equal "$(installs)" 2
}

test_micromamba_is_downloaded_when_there_is_no_installer() {
  offer_download
  expect_success
  cmp "$work/release" "$TANDEM_CACHE/bin/micromamba" || fail "it was not kept"
}

test_a_download_with_another_checksum_is_never_run() {
  offer_download
  echo '# changed' >>"$work/release"
  expect_refusal "but the published one is"
  expect_refusal "but the published one is"
  expect_equal "$(installs)" 0
}

test_a_download_without_a_checksum_is_never_run() {
  offer_download
  rm "$work/release.sha256"
  expect_refusal "cannot download"
  expect_equal "$(installs)" 0
}

test_a_failed_setup_is_redone_from_nothing() {
  touch "$work/fail"
  expect_refusal "no such package"
  expect_refusal "Run the command again"
  rm "$work/fail"
  expect_success
  expect_equal "$(cat "$TANDEM_CACHE"/envs/*/attempts)" started
}

test_a_killed_setup_is_redone_from_nothing() {
  touch "$work/hold"
  set -m # Gives the job a process group of its own.
  bazelw version &
  set +m
  await grep -q started "$TANDEM_CACHE"/envs -r
  kill -KILL -- "-$!"
  wait
  rm "$work/hold"
  expect_success
  expect_equal "$(cat "$TANDEM_CACHE"/envs/*/attempts)" started
}

test_a_concurrent_first_run_waits_for_the_other() {
  touch "$work/hold"
  bazelw version >/dev/null &
  local first=$!
  await test -e "$work/installs"
  bazelw version >"$work/second" 2>&1 &
  await grep -q "waiting for another run" "$work/second"
  rm "$work/hold"
  wait "$first" || fail "the first run failed"
  wait "$!" || fail "the second run failed: $(<"$work/second")"
  expect_equal "$(installs)" 1
}

test_another_platform_is_pointed_to_the_container_recipe() {
  stand_in uname 'Darwin arm64'
  expect_refusal '"In a container"'
  [[ ! -e $TANDEM_CACHE ]] || fail "it made the cache"
}

test_a_full_disk_is_noticed_first() {
  stand_in df 'header\\ndisk 0 0 2048'
  expect_refusal "has 2 MiB free"
  expect_equal "$(installs)" 0
}

test_a_cache_path_that_the_compiler_cannot_use_is_refused() {
  TANDEM_CACHE="$work/my cache" expect_refusal "Set TANDEM_CACHE"
}

test_jobs_are_capped_by_memory_and_by_cores() {
  stand_in nproc 8
  local memory_and_jobs rc
  for memory_and_jobs in 1000:1 8000:4 64000:8; do
    rc=$(TANDEM_MEMORY_MIB=${memory_and_jobs%:*} bazelw version | sed -n 's/^--bazelrc=//p')
    expect_equal "$(grep jobs= "$rc")" "build --jobs=${memory_and_jobs#*:}"
  done
}

test_stand_ins_are_used_only_on_request() {
  local rc
  rc=$(bazelw version | sed -n 's/^--bazelrc=//p')
  expect_equal "$(grep -c -e override -e registry "$rc")" 0
  TANDEM_OFFLINE=yes expect_refusal "not 0 or 1"
}

run_cases bazelw
