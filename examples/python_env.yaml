# Trains the environment in python_env.py. It needs a Python with gymnasium: python3, or the one
# that env.args.python names.
total_frames: 60_000

env:
  id: gym:python_env:Knapsack-v0
  shards: 2
  transforms: [RunningObservationNorm]
  info_sums: [weight]
unroll_length: 32

optimizer:
  lr: 0.003
  lr_decay: linear
