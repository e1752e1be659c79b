# Two groups in mpe2's simple_tag: three adversaries share a policy, and chase an agent that has its own.
# It needs: pip install mpe2
algorithm: ppo
seed: 0
total_frames: 400_000

env:
  id: pettingzoo:mpe2.simple_tag_v4:parallel_env
  shards: 2
  envs_per_shard: 16
  transforms: [RunningObservationNorm, RunningReturnNorm]
unroll_length: 50

model:
  hidden: [64, 64]
  activation: relu

actors:
  count: 2

ppo:
  epochs: 6
  minibatches: 4
  gamma: 0.95
  gae_lambda: 0.9
  entropy_coef: 0.01

optimizer:
  lr: 0.002
  lr_decay: linear

log:
  every_updates: 5
