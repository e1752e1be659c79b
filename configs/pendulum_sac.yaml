# SAC swings Pendulum up within 20,000 frames. docs/config.md describes every key.
algorithm: sac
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

replay:
  capacity: 20_000
  batch_size: 128
  warmup_frames: 500

optimizer:
  lr: 0.001

log:
  every_updates: 5
