total_frames: 50_000
unroll_length: 16

env:
  id: Dial-v0

optimizer:
  lr: 0.003
