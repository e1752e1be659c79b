"""The parts of compare.py and scaling.py. They need only the standard library."""
