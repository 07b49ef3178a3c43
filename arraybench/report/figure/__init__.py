"""Draw the answer as a figure for a slide, in PNG, SVG or PDF."""
