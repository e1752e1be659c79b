# PQN balances CartPole within 500,000 frames. docs/config.md describes every key.
algorithm: pqn
seed: 0
total_frames: 499_712

env:
  id: CartPole-v1
  shards: 2
  envs_per_shard: 16
unroll_length: 64

model:
  hidden: [128, 128]

actors:
  count: 2

pqn:
  epochs: 4
  lambda: 0.95
  epsilon_end: 0.2
  epsilon_frames: 100_000

optimizer:
  lr: 0.0003
  lr_decay: linear
