"""Runs one workload in one peer, and prints its frames per second."""

import argparse
import logging

import torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["sb3-ppo", "torchrl-ppo", "torchrl-collect"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--physics", choices=["numpy", "torch"], default="numpy")
    parser.add_argument("--envs", type=int, default=1024, help="for torchrl-collect")
    args = parser.parse_args()

    logging.disable(logging.INFO)  # TorchRL logs to stdout.
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    # Importing a peer changes torch's settings, so only the one that runs is imported.
    if args.workload == "sb3-ppo":
        import sb3_workloads

        print(sb3_workloads.ppo())
    else:
        import torchrl_workloads

        if args.workload == "torchrl-ppo":
            print(torchrl_workloads.ppo(args.physics))
        else:
            print(torchrl_workloads.collect(args.physics, args.envs))


if __name__ == "__main__":
    main()
