"""Put our page at the root of the site, and forward the addresses that the site had before."""

import json
from pathlib import Path

ROOT, ASV_PAGE = "index.html", "asv.html"
_FORMER_PAGE = "crossover.html"
_TO_ROOT = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>arraybench</title>
<link rel="icon" href="data:,">
<script>location.replace("{ROOT}" + location.hash);</script>
<p>This page has moved to <a href="{ROOT}">{ROOT}</a>.</p>
</html>
"""
# The address of one of asv's pages starts with a slash, or with the name of a page or a benchmark.
_TO_ASV = """<script>
((names, page) => {
  const forward = (event) => {
    const name = location.hash.slice(1).split("?")[0];
    const decoded = new URLSearchParams("name=" + name).get("name");
    if (!name.startsWith("/") && !names.includes(decoded)) return;
    event?.stopImmediatePropagation();
    stop();
    location.replace(page + location.hash);
  };
  addEventListener("hashchange", forward);
  forward();
})(%s, "%s");
</script>
"""


def put_at_root(site: Path, page: str) -> None:
    """Write our page in place of asv's, which moves to an address of its own."""
    index = json.loads((site / "index.json").read_bytes())
    names = [*index["benchmarks"], *(name for name, *_ in index["pages"] if name)]
    script = _TO_ASV % (json.dumps(names).replace("<", "\\u003c"), ASV_PAGE)
    (site / ROOT).rename(site / ASV_PAGE)
    (site / ROOT).write_text(page.replace("</head>", f"{script}</head>", 1), encoding="utf-8")
    (site / _FORMER_PAGE).write_text(_TO_ROOT, encoding="utf-8")
