algorithm: a2c
total_frames: 500_000
unroll_length: 32
env:
  id: CartPole-v1
  envs_per_shard: 4
  transforms: [RunningObservationNorm, RunningReturnNorm]
model:
  width: 32
a2c:
  gamma: 0.99
optimizer:
  lr: 0.003
  lr_decay: linear
