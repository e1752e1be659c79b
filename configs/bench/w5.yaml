# Workload W5 of docs/performance.md: SAC on Pendulum, with a gradient step after every step.
algorithm: sac
seed: 0
total_frames: 10_000

env:
  id: Pendulum-v1
  shards: 1
  envs_per_shard: 1
unroll_length: 1

model:
  hidden: [64, 64]
  activation: relu

schedule:
  mode: sync
  lag: 0
actors:
  count: 0
learners:
  threads: 2

replay:
  capacity: 10_000
  batch_size: 100
  warmup_frames: 100
  steps_per_frame: 1

optimizer:
  lr: 0.001

log:
  every_updates: 200
