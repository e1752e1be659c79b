# MAPPO on cooperative navigation: three agents share a policy, and its critic sees the global state.
algorithm: ppo
seed: 0
total_frames: 4_000_000

env:
  id: Spread-v0
  shards: 2
  envs_per_shard: 64
  transforms: [RunningObservationNorm, RunningReturnNorm]
unroll_length: 50

agents:
  critic: state

model:
  hidden: [128, 128]
  activation: relu

actors:
  count: 0
  threads: 2
learners:
  threads: 2

ppo:
  epochs: 4
  minibatches: 8
  gamma: 0.95
  gae_lambda: 0.9
  entropy_coef: 0.01

optimizer:
  lr: 0.001
  lr_decay: linear

log:
  every_updates: 10
