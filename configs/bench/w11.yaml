# Workload W11 of docs/performance.md: SAC with the settings of Haarnoja et al., 2018.
algorithm: sac
seed: 0
total_frames: 1_000_000

env:
  id: HalfCheetah-v5
  shards: 2
  envs_per_shard: 2
unroll_length: 25

actors:
  count: 2

replay:
  warmup_frames: 5000
