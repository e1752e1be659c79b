# PPO teaches Ant to run within 2,000,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 1_998_000

env:
  id: Ant-v5
  shards: 4
  envs_per_shard: 16
  transforms: [RunningObservationNorm]
unroll_length: 64

schedule:
  lag: 1

model:
  hidden: [128, 64]
  activation: elu
  initial_scale: 0.3

actors:
  count: 2

ppo:
  epochs: 5
  minibatches: 4
  gamma: 0.98
  gae_lambda: 0.9
  normalize_values: true

optimizer:
  lr: 0.0005
  lr_decay: linear
