# PPO on Atari's Pong, from pixels. docs/config.md describes every key.
# It needs a Python with gymnasium, ale-py and opencv-python-headless: python3, or the one that
# env.args.python names. A whole run wants a GPU: learners.devices=cuda
algorithm: ppo
seed: 0
total_frames: 10_000_000

env:
  id: gym:ale_py:ALE/Pong-v5
  args:
    # The first wrapper skips frames instead.
    frameskip: 1
    wrappers:
      - {id: AtariPreprocessing, noop_max: 30, frame_skip: 4, screen_size: 84}
      - {id: FrameStackObservation, stack_size: 4}
  shards: 2
  envs_per_shard: 4
  transforms: [RewardClipping]
unroll_length: 128

actors:
  count: 2

ppo:
  clip_epsilon: 0.1
  value_clip: 0.1
  entropy_coef: 0.01

optimizer:
  lr: 0.00025
  lr_decay: linear
