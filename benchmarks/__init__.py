"""The asv suite. Ordinary asv benchmarks can be added beside `built_in.py`."""
