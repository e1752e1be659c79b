# PPO wins at Atari's Pong from pixels within 700,000 frames, on a CPU. Sticky actions are off.
# docs/config.md describes every key. It needs a Python with gymnasium, ale-py and
# opencv-python-headless: python3, or the one that env.args.python names.
algorithm: ppo
seed: 0
total_frames: 700_000

env:
  id: gym:ale_py:ALE/Pong-v5
  args:
    repeat_action_probability: 0
    # The first wrapper skips frames instead.
    frameskip: 1
    obs_type: grayscale
    wrappers:
      - {id: AtariPreprocessing, noop_max: 30, frame_skip: 4, screen_size: 42}
      - {id: FrameStackObservation, stack_size: 4}
  shards: 2
  envs_per_shard: 16
  # Each pixel gets its own mean and scale, so that whatever moves stands out.
  transforms: [RunningObservationNorm]
unroll_length: 64

model:
  conv:
    - {channels: 16, kernel: 4, stride: 2, padding: 1}
    - {channels: 32, kernel: 3, stride: 2, padding: 1}
    - {channels: 32, kernel: 3, stride: 2, padding: 1}
  conv_features: 256

actors:
  count: 2
learners:
  threads: 2

ppo:
  epochs: 3
  minibatches: 8
  gae_lambda: 0.9
  entropy_coef: 0.01

optimizer:
  lr: 0.0007
  lr_decay: linear
