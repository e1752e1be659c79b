# PPO on Connect Four, against itself and its earlier versions. It is evaluated against random moves.
algorithm: ppo
seed: 0
total_frames: 15_000_000

env:
  id: ConnectFour-v0
  shards: 2
  envs_per_shard: 256
unroll_length: 64

self_play:
  pool: 8
  every_frames: 500_000
  latest: 0.7
  choose: hard

model:
  trunk_hidden: [256, 256]
  hidden: [128]
  activation: relu

actors:
  count: 0
  threads: 2
learners:
  threads: 2

ppo:
  epochs: 2
  minibatches: 16
  gamma: 0.98
  gae_lambda: 0.8
  entropy_coef: 0.05

optimizer:
  lr: 0.001
  lr_decay: linear

eval:
  episodes: 1000
log:
  every_updates: 10
