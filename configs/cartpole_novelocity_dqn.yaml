# Recurrent DQN balances a CartPole that shows no velocities, within 500,000 frames.
# docs/config.md describes every key.
algorithm: r2d2
seed: 0
total_frames: 499_712

env:
  id: CartPoleNoVelocity-v1
  shards: 2
  envs_per_shard: 8
  transforms: [RunningObservationNorm]
unroll_length: 64

model:
  recurrent: gru
  recurrent_size: 32
  hidden: [64]

actors:
  count: 2

r2d2:
  sequence_length: 16
  burn_in: 8
  target_every_steps: 50

replay:
  capacity: 100_000
  batch_size: 32
  steps_per_frame: 0.02

optimizer:
  lr: 0.002
  lr_decay: linear
