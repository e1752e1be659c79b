total_frames: 100_000

env:
  id: Corridor-v0
  args:
    length: 8
