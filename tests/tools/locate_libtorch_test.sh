#!/usr/bin/env bash
# Runs third_party/libtorch/locate.sh on folders that are laid out as libtorch's releases are.
# shellcheck disable=SC2329 # The cases are found by their names.
set -uo pipefail
# shellcheck source=tests/tools/cases.sh
source tests/tools/cases.sh

readonly LOCATE=$PWD/third_party/libtorch/locate.sh
readonly NEW_ABI=_ZN3c106DeviceC1ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE

set_up() {
  work=$(readlink -f "$(mktemp -d "$TEST_TMPDIR/case.XXXXXX")")
  site=$work/venv/lib/python3.12/site-packages
  export CUDA_HOME=$work/toolkit
}

make_files() {
  local file
  for file in "$@"; do mkdir -p "$(dirname "$file")" && : >"$file"; done
}

# make_libtorch ROOT [VERSION [SYMBOL [MACHINE]]]
make_libtorch() {
  local version=${2:-2.10} header=$1/include/torch/csrc/api/include/torch/version.h
  make_files "$1/lib/libtorch_cpu.so" "$header"
  printf '#define TORCH_VERSION_MAJOR %s\n#define TORCH_VERSION_MINOR %s\n' \
    "${version%.*}" "${version#*.}" >"$header"
  printf '%18s%b\0%s' '' "${4:->}" "${3:-$NEW_ABI}" >"$1/lib/libc10.so"
}

locate() { bash "$LOCATE" "$@"; }

expect_refusal() {
  local output
  output=$(locate "$1" 2>&1) && fail "it did not refuse"
  [[ $output == *"TANDEM_LIBTORCH: "*"$2"* ]] || fail "it did not say \"$2\": $output"
}

test_an_unpacked_libtorch_is_found_from_its_folder_or_the_one_above() {
  make_libtorch "$work/libtorch"
  expect_equal "$(locate "$work/libtorch/")" "$work/libtorch"
  expect_equal "$(locate "$work")" "$work/libtorch"
  # shellcheck disable=SC2088 # A bazelrc does not expand it either.
  expect_equal "$(HOME=$work locate '~/libtorch')" "$work/libtorch"
}

test_a_wheel_is_found_from_its_environment() {
  make_libtorch "$site/torch"
  expect_equal "$(locate "$work/venv")" "$site/torch"
  expect_equal "$(locate "$site")" "$site/torch"
}

test_a_folder_without_libtorch_is_refused() {
  expect_refusal "$work/absent" "is not a folder"
  expect_refusal "$work" "has no lib/libtorch_cpu.so"
  make_files "$work/lib/libtorch_cpu.so"
  expect_refusal "$work" "has no headers"
}

test_an_unsupported_version_is_refused() {
  local version
  for version in 1.13 2.9 3.10; do
    make_libtorch "$work" "$version"
    expect_refusal "$work" "is libtorch $version, and Tandem needs 2.10"
  done
}

test_an_untested_version_is_taken_with_a_warning() {
  make_libtorch "$work" 2.99
  expect_equal "$(locate "$work" 2>"$work/said")" "$work"
  grep -q "2.99 is newer" "$work/said" || fail "it gave no warning"
}

test_another_abi_or_machine_is_refused() {
  make_libtorch "$work" 2.10 _ZN3c106DeviceC1ERKSs
  expect_refusal "$work" "C++11 ABI"
  make_libtorch "$work" 2.10 "$NEW_ABI" '\xb7'
  expect_refusal "$work" "x86-64"
}

test_a_path_that_the_linker_cannot_take_is_refused() {
  make_libtorch "$work/a,b"
  expect_refusal "$work/a,b" "the linker cannot take"
}

test_a_cuda_wheel_brings_its_own_headers_and_nccl() {
  make_libtorch "$site/torch"
  make_files "$site/torch/lib/libtorch_cuda.so" "$site"/nvidia/cu13/include/{cuda_runtime_api.h,nv} \
    "$site/nvidia/nccl/include/nccl.h" "$CUDA_HOME"/include/{cuda_runtime_api.h,nccl.h}
  expect_refusal "$site" "crt is neither beside libtorch"
  make_files "$site/triton/backends/nvidia/include/crt"
  expect_equal "$(locate "$site" | sed "s|.*/\.\./||")" "$site/torch
nvidia/cu13/include
nvidia/nccl/include
triton/backends/nvidia/include/crt"
}

test_an_unpacked_cuda_libtorch_takes_the_toolkit_and_nccl_from_their_variables() {
  make_libtorch "$work/libtorch"
  make_files "$work/libtorch/lib/libtorch_cuda.so" "$work/nccl/include/nccl.h"
  expect_refusal "$work" "Set CUDA_HOME"
  make_files "$CUDA_HOME"/include/{cuda_runtime_api.h,crt,cccl/nv}
  expect_equal "$(NCCL_HOME=$work/nccl locate "$work")" "$work/libtorch
$CUDA_HOME/include
$CUDA_HOME/include/cccl
$work/nccl/include/nccl.h"
}

run_cases locate_libtorch
