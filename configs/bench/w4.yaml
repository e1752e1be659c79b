# Workload W4 of docs/performance.md: PPO on Pendulum, with the settings of RLtools' example.
algorithm: ppo
seed: 0
total_frames: 300_000

env:
  id: Pendulum-v1
  shards: 1
  envs_per_shard: 4
  transforms: [RunningObservationNorm]
unroll_length: 1024

model:
  hidden: [64, 64]
  activation: relu
  initial_scale: 2

schedule:
  mode: sync
  lag: 0
actors:
  count: 0
learners:
  threads: 2

ppo:
  epochs: 2
  minibatches: 16
  gamma: 0.9
  gae_lambda: 0.95

optimizer:
  lr: 0.001
