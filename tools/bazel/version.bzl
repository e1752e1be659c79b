"""Tandem's version. A test keeps MODULE.bazel in step."""

VERSION = "1.1.0"
