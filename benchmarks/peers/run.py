"""Runs one workload in one peer, and prints what it measured as a last line of JSON."""

import argparse
import importlib
import json
import logging


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("function", help="such as sb3_workloads.w1")
    parser.add_argument("options", type=json.loads, help="its keyword arguments, as JSON")
    args = parser.parse_args()

    logging.disable(logging.INFO)  # Some peers spend time on it.
    # Importing a peer changes torch's settings, so only the one that runs is imported.
    module, function = args.function.split(".")
    sample = getattr(importlib.import_module(module), function)(**args.options)
    print(f"\n{json.dumps(sample)}")


if __name__ == "__main__":
    main()
