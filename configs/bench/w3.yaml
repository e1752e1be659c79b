# Workload W3 of docs/performance.md: the time in which PPO solves CartPole.
algorithm: ppo
seed: 0
total_frames: 100_000

env:
  id: CartPole-v1
  shards: 1
  envs_per_shard: 8
unroll_length: 32

model:
  hidden: [64, 64]
  activation: tanh

schedule:
  mode: sync
  lag: 0
actors:
  count: 0
learners:
  threads: 2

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
