# PQN plays MinAtar's Breakout, with the settings of Gallici et al., 2025. docs/config.md describes
# every key. It needs a Python with minatar: python3, or the one that env.args.python names.
algorithm: pqn
seed: 0
total_frames: 4_997_120

env:
  # Importing minatar registers no ids, so this names the class behind MinAtar/Breakout-v1.
  id: gym:minatar.gym:BaseEnv
  python:
    code: import
  args:
    game: breakout
    use_minimal_action_set: true
  shards: 2
  envs_per_shard: 64
unroll_length: 32

model:
  conv:
    - {channels: 16, kernel: 3}
  conv_features: 128

actors:
  count: 2

pqn:
  minibatches: 32

optimizer:
  lr: 0.0005
  lr_decay: linear

log:
  every_updates: 5
