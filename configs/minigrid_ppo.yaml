# PPO solves MiniGrid's DoorKey-5x5 within 100,000 frames. docs/config.md describes every key.
# It needs a Python with minigrid: python3, or the one that env.args.python names.
algorithm: ppo
seed: 0
total_frames: 98_000

env:
  id: gym:minigrid:MiniGrid-DoorKey-5x5-v0
  shards: 2
  envs_per_shard: 8
  # The image holds small codes for objects, colours and states, and not pixels.
  transforms: [{id: ObservationNorm, in_keys: [image], scale: 3}]
unroll_length: 128

actors:
  count: 2

ppo:
  epochs: 8
  minibatches: 8
  entropy_coef: 0.01

optimizer:
  lr: 0.001
  lr_decay: linear
