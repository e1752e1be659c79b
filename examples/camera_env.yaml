total_frames: 30_000
unroll_length: 16

env:
  id: Camera-v0
  args:
    size: 16
  transforms:
    - ToTensorImage
    - GrayScale
    - {id: Resize, height: 1, width: 16}
    - {id: CatTensors, in_keys: [pixels, status/charge]}

optimizer:
  lr: 0.003
