#!/usr/bin/env bash
# Two learners on this machine, which are restarted from the last checkpoint if one dies:
#
#   examples/torchrun.sh bazel-bin/cli/tandem configs/cartpole_ppo.yaml out=runs/demo
#
# For several machines, run it on each with NODES, NODE_RANK and HEAD set, and add
# learners.interface=NAME. `out` must then be on a file system that they share.
set -euo pipefail

exec torchrun --no-python --max-restarts=3 --nproc-per-node="${LEARNERS_PER_NODE:-2}" \
  --nnodes="${NODES:-1}" --node-rank="${NODE_RANK:-0}" \
  --master-addr="${HEAD:-127.0.0.1}" --master-port="${PORT:-29500}" \
  "${1:?the tandem program}" train "${2:?a config}" resume=true "${@:3}"
