"""The run record: its types, reading and writing."""
