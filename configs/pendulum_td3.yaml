# TD3 swings Pendulum up within 20,000 frames. docs/config.md describes every key.
algorithm: td3
seed: 0
total_frames: 20_000

env:
  id: Pendulum-v1
  shards: 2
  envs_per_shard: 2
unroll_length: 8

model:
  hidden: [64, 64]

actors:
  count: 2

td3:
  gamma: 0.98
  tau: 0.01

replay:
  capacity: 20_000
  batch_size: 128

optimizer:
  lr: 0.002

log:
  every_updates: 5
