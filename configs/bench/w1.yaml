# Workload W1 of docs/performance.md: PPO's throughput, with Stable-Baselines3's defaults.
algorithm: ppo
seed: 0
total_frames: 1_000_000

env:
  id: CartPole-v1
  shards: 1
  envs_per_shard: 64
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
