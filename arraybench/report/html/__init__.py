"""Build the crossover page, the HTML report."""
