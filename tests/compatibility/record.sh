#!/usr/bin/env bash
# Makes the fixture of a release, from its own programs. One that exists is never made again.
# record.sh VERSION
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
out=$here/${1:?usage: record.sh VERSION}.tar.gz
[[ ! -e $out ]] || { echo "$out exists, and must stay as it is" >&2 && exit 1; }

cd "$root"
./bazelw build //cli:tandem //tests/interop:bridge
tandem=$(readlink -f bazel-bin/cli/tandem) bridge=$(readlink -f bazel-bin/tests/interop/bridge)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# record NAME CONFIG OVERRIDE...
record() {
  mkdir "$1"
  "$tandem" train "$root/configs/$2.yaml" "out=$1/run" actors.count=0 env.shards=2 env.envs_per_shard=2 \
    unroll_length=16 total_frames=640 'model.hidden=[8]' eval.episodes=2 checkpoint.keep=1 "${@:3}"
  "$tandem" export "$1/run" --out "$1/policy"
  local env
  env=$(sed -n 's/^  id: //p' "$1/run/config.yaml" | head -n 1)
  "$tandem" rollout "$env" --policy "$1/run" --deterministic --envs 2 --steps 30 --out "$1/played"
  # The logs name this machine.
  rm -r "$1"/run/{events.jsonl,report.html,tensorboard}
}

replay=(replay.capacity=256 replay.batch_size=16 replay.warmup_frames=128 replay.steps_per_frame=0.25)
record ppo cartpole_novelocity_gru model.recurrent_size=4 ppo.minibatches=2 ppo.sequence_length=8 \
  schedule.lag=1 'env.transforms=[RunningObservationNorm, RunningReturnNorm, StepCounter]'
record impala cartpole_impala schedule.mode=sync learners.count=2
record dqn cartpole_dqn "${replay[@]}" replay.sampler=prioritized model.dueling=true
record sac pendulum_sac "${replay[@]}"
record hopper hopper_ppo ppo.minibatches=2
"$bridge" copy sac/played played.td

tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=2000-01-01 -cf - -- * | gzip -9n >"$out"
