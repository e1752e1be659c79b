# PPO teaches HalfCheetah to run within 1,000,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 999_000

env:
  id: HalfCheetah-v5
  shards: 2
  envs_per_shard: 8
  transforms: [RunningObservationNorm, {id: RunningReturnNorm, gamma: 0.98}]
unroll_length: 128

model:
  initial_scale: 0.4

actors:
  count: 2

ppo:
  epochs: 10
  minibatches: 16
  gamma: 0.98
  gae_lambda: 0.92

optimizer:
  lr: 0.0003
  lr_decay: linear
