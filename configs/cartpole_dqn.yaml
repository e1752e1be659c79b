# DQN balances CartPole within 100,000 frames. docs/config.md describes every key.
algorithm: dqn
seed: 0
total_frames: 99_840

env:
  id: CartPole-v1
  shards: 4
  envs_per_shard: 2
unroll_length: 32

model:
  dueling: true

actors:
  count: 2

dqn:
  gamma: 0.995
  n_steps: 8
  target_every_steps: 128
  epsilon_frames: 10_000
  epsilon_end: 0.04

replay:
  capacity: 100_000
  batch_size: 128
  steps_per_frame: 0.25

optimizer:
  lr: 0.001
  lr_decay: linear
