# PPO swings Acrobot up within 500,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 490_000

env:
  id: Acrobot-v1
  shards: 4
  envs_per_shard: 8
  transforms: [RunningObservationNorm, RunningReturnNorm]
unroll_length: 128

actors:
  count: 2

ppo:
  epochs: 4
  minibatches: 16
  gae_lambda: 0.94

optimizer:
  lr: 0.001
  lr_decay: linear
