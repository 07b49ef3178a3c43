"""Stand for the built-in kernels. The plugin lists each of them here, from the registries."""


def track_every_kernel() -> float:
    """Explain what is missing, since asv calls this only without the plugin."""
    raise RuntimeError(
        "only arraybench's plugin can measure this; use `asv run` or `asv continuous`, "
        'with "plugins": [".arraybench.asv.plugin"] in asv.conf.json'
    )


vars(track_every_kernel).update(version="arraybench-built-in")
