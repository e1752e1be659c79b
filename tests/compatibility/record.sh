#!/usr/bin/env bash
# Makes the fixture of a release, from its own programs. One that exists is never made again.
# record.sh VERSION
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
out=$here/${1:?usage: record.sh VERSION}.tar.gz
[[ ! -e $out ]] || { echo "$out exists, and must stay as it is" >&2 && exit 1; }

cd "$root"
source tools/env/conda_env.sh
./bazelw build //cli:tandem //tests/interop:bridge //:wheel
python=$(ensure_env python 3)/bin/python wheel=$(readlink -f bazel-bin/wheel/tandem-"$1"-*.whl)
tandem=$(readlink -f bazel-bin/cli/tandem) bridge=$(readlink -f bazel-bin/tests/interop/bridge)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$python" -m zipfile -e "$wheel" "$scratch/package"
mkdir "$scratch/stored"
cd "$scratch/stored"

small=(actors.count=0 env.shards=2 env.envs_per_shard=2 unroll_length=16 total_frames=640 'model.hidden=[8]'
  decay_frames=1280 eval.episodes=2 checkpoint.keep=1)

# train NAME CONFIG OVERRIDE...
train() {
  mkdir "$1"
  "$tandem" train "$root/configs/$2.yaml" "out=$1/run" "${small[@]}" "${@:3}"
  "$tandem" export "$1/run" --out "$1/policy"
}

# The same, and a rollout of the policy.
record() {
  train "$@"
  local env
  env=$(sed -n 's/^  id: //p' "$1/run/config.yaml" | head -n 1)
  "$tandem" rollout "$env" --policy "$1/run" --deterministic --envs 2 --steps 30 --out "$1/played"
}

replay=(replay.capacity=256 replay.batch_size=16 replay.warmup_frames=128 replay.steps_per_frame=0.25)
record ppo cartpole_novelocity_gru model.recurrent_size=4 ppo.minibatches=2 ppo.sequence_length=8 \
  schedule.lag=1 'env.transforms=[RunningObservationNorm, RunningReturnNorm, StepCounter]' ppo.normalize_values=true
record impala cartpole_impala schedule.mode=sync learners.slices=2
record dqn cartpole_dqn "${replay[@]}" replay.sampler=prioritized model.dueling=true
record r2d2 cartpole_novelocity_dqn "${replay[@]}" model.recurrent_size=4 r2d2.sequence_length=8 r2d2.burn_in=4
record pqn cartpole_pqn pqn.minibatches=2
record sac pendulum_sac "${replay[@]}" 'env.transforms=[RunningObservationNorm]'
record td3 pendulum_td3 "${replay[@]}"
# Its observations are large enough for the replay buffer to fold them.
record ant pendulum_sac "${replay[@]}" env.id=Ant-v5 replay.capacity=64 eval.max_steps=20
# Its snapshots are large and repetitive enough for an actor to compress them.
record frames cartpole_ppo actors.count=1 ppo.minibatches=2 env.shards=1 env.envs_per_shard=4 \
  'env.transforms=[{id: CatFrames, frames: 300}]' 'model.hidden=[2]'
record curriculum pendulum_ppo ppo.minibatches=2 ppo.target_kl=0.01 optimizer.lr_decay=none eval.every_frames=256 \
  eval.interim_episodes=2 'curriculum.g.values=[5, 10]' curriculum.g.frames=300
train self_play connect_four_self_play 'model.trunk_hidden=[8]' ppo.minibatches=2 self_play.pool_size=2 \
  self_play.every_frames=128 actors.threads=1 learners.threads=1
"$tandem" sweep "$root/configs/cartpole_ppo.yaml" --vary optimizer.lr=0.001,0.01 --out sweep "${small[@]}"
"$bridge" copy sac/played played.td
# From stdin, so that the pickles hold no path.
PYTHONPATH=$scratch/package "$python" - <"$here/record.py"

# These name this machine.
find . \( -name events.jsonl -o -name report.html -o -name tensorboard -o -name '*.log' \) -prune -exec rm -r {} +
sed -i "s,$PWD/,," sweep/sweep.json
! grep -rlE "$scratch|$HOME|$root" . || die "the above hold a path of this machine"

tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=2000-01-01 -cf - -- * | gzip -9n >"$out"
