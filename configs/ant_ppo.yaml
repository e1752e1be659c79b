# PPO teaches Ant to run within 1,500,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 1_499_000

env:
  id: Ant-v5
  # The 78 contact forces slow learning down. They still cost reward.
  args:
    include_cfrc_ext_in_observation: false
  shards: 4
  envs_per_shard: 16
  transforms: [RunningObservationNorm]
unroll_length: 64

schedule:
  lag: 1

model:
  hidden: [128, 64]
  activation: elu
  initial_scale: 0.4

actors:
  count: 2

ppo:
  epochs: 8
  minibatches: 4
  gamma: 0.98
  gae_lambda: 0.9
  normalize_values: true

optimizer:
  lr: 0.0005
  lr_decay: linear
