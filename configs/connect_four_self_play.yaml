# PPO on Connect Four, against itself and its earlier versions. It is evaluated against random moves.
algorithm: ppo
seed: 0
total_frames: 20_000_000

env:
  id: ConnectFour-v0
  shards: 2
  envs_per_shard: 128
unroll_length: 32

self_play:
  pool_size: 8
  every_frames: 500_000
  latest_fraction: 0.7
  sampler: hard

model:
  trunk_hidden: [256, 256]
  hidden: [64]
  activation: relu

actors:
  count: 0
  threads: 2
learners:
  threads: 2

ppo:
  epochs: 1
  minibatches: 8
  gamma: 0.95
  gae_lambda: 0.7
  # High, so that the games stay varied.
  entropy_coef: 0.2

optimizer:
  lr: 0.002
  lr_decay: linear

eval:
  episodes: 1000
log:
  every_updates: 25
