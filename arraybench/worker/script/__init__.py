"""The process that runs a whole script for `advise`, to profile it or to check the advice."""
