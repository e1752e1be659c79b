# IMPALA balances CartPole within 1,000,000 frames, on unrolls as they come. docs/config.md describes every key.
algorithm: impala
seed: 0
total_frames: 999_000

env:
  id: CartPole-v1
  shards: 4
  envs_per_shard: 8
  transforms: [RunningReturnNorm]
unroll_length: 20

schedule:
  mode: async
  max_lag: 2

actors:
  count: 2

impala:
  entropy_coef: 0.005

optimizer:
  lr: 0.002
  lr_decay: linear
