# PPO with a GRU balances a CartPole that shows no velocities, within 400,000 frames. With
# model.recurrent=none it cannot. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 400_000

env:
  id: CartPoleNoVelocity-v1
  shards: 4
  envs_per_shard: 16
  transforms: [RunningObservationNorm, {id: RunningReturnNorm, gamma: 0.98}]
unroll_length: 32

model:
  recurrent: gru
  recurrent_size: 32
  hidden: [64]

actors:
  count: 2

ppo:
  epochs: 8
  minibatches: 2
  sequence_length: 16
  gamma: 0.98

optimizer:
  lr: 0.003
  lr_decay: linear
