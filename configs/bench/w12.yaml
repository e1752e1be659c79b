# Workload W12 of docs/performance.md: W1 on Gymnasium's own CartPole, in two Python processes.
algorithm: ppo
seed: 0
total_frames: 1_000_000

env:
  id: gym:CartPole-v1
  shards: 1
  envs_per_shard: 64
  workers: 2
unroll_length: 128

model:
  hidden: [64, 64]
  activation: tanh

schedule:
  mode: sync
  lag: 0

actors:
  count: 0
  threads: 2
learners:
  threads: 2

ppo:
  epochs: 4
  minibatches: 4
  gamma: 0.99
  gae_lambda: 0.95
  clip_epsilon: 0.2
  value_coef: 0.5
  entropy_coef: 0

optimizer:
  lr: 0.0003
  max_grad_norm: 0.5
