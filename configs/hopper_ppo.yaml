# PPO teaches Hopper to hop within 1,000,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 999_000

env:
  id: Hopper-v5
  shards: 2
  envs_per_shard: 8
  transforms: [RunningObservationNorm, RunningReturnNorm]
unroll_length: 128

actors:
  count: 2

ppo:
  epochs: 10
  minibatches: 16

optimizer:
  lr: 0.0003
  lr_decay: linear
