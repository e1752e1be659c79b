"""Runs a batch of one Gymnasium environment for Tandem. It needs only gymnasium and numpy."""
