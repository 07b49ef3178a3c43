"""The parts of `rebind`: one module for each kind of object that a function can reach."""
