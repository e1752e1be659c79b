# PPO balances CartPole within 100,000 frames. docs/config.md describes every key.
algorithm: ppo
seed: 0
total_frames: 99_840

env:
  id: CartPole-v1
  shards: 4
  envs_per_shard: 2
unroll_length: 32

actors:
  count: 2

ppo:
  epochs: 20
  minibatches: 1
  gamma: 0.98
  gae_lambda: 0.8
  clip_epsilon: 0.2
  clip_epsilon_decay: linear

optimizer:
  lr: 0.001
  lr_decay: linear
