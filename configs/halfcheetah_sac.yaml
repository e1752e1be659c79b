# SAC teaches HalfCheetah to run within 300,000 frames. docs/config.md describes every key.
algorithm: sac
seed: 0
total_frames: 300_000

env:
  id: HalfCheetah-v5
  shards: 2
  envs_per_shard: 2
unroll_length: 25

actors:
  count: 2

sac:
  gamma: 0.98
  alpha: 0.1

replay:
  capacity: 300_000
  batch_size: 128
  warmup_frames: 5000

optimizer:
  lr: 0.001

eval:
  every_frames: 50_000

log:
  every_updates: 10
