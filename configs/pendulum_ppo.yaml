# PPO swings Pendulum up within 300,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 299_008

env:
  id: Pendulum-v1
  shards: 4
  envs_per_shard: 4
  transforms: [{id: RunningReturnNorm, gamma: 0.95}]
unroll_length: 256

actors:
  count: 2

ppo:
  epochs: 10
  minibatches: 16
  gamma: 0.95
  gae_lambda: 0.95

optimizer:
  lr: 0.001
  lr_decay: linear
