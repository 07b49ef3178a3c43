"""The devices that a backend can run on, and the modes in which a call can be timed."""

CPU, GPU = DEVICES = ("cpu", "gpu")

# The data is already on the device; travels there and back; or does so in page-locked buffers.
RESIDENT, ROUNDTRIP, PINNED = MODES = ("resident", "roundtrip", "pinned")

# The modes in which a GPU backend may enter each mode's ranking. JAX has no pinned mode, so its
# round trips count there. A CPU backend enters every ranking.
MODES_IN_RANKING = {RESIDENT: (RESIDENT,), ROUNDTRIP: (ROUNDTRIP,), PINNED: (ROUNDTRIP, PINNED)}
