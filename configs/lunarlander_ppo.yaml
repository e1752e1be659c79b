# PPO lands Gymnasium's LunarLander within 1,000,000 frames. docs/config.md describes every key.
# It needs a Python with gymnasium[box2d]: python3, or the one that env.args.python names.
algorithm: ppo
seed: 0
total_frames: 999_000

env:
  id: gym:LunarLander-v3
  shards: 2
  envs_per_shard: 16
  transforms: [{id: RunningReturnNorm, gamma: 0.999}]
unroll_length: 256

actors:
  count: 2

ppo:
  epochs: 8
  minibatches: 32
  gamma: 0.999
  gae_lambda: 0.98
  entropy_coef: 0.01

optimizer:
  lr: 0.001
  lr_decay: linear
