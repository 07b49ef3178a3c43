"""Drive the crossover page, and read what it has drawn."""

from urllib.parse import urlencode

from scripts.chromium import READY

VIEWS = [
    "answer",
    "verdicts",
    "explore",
    "why",
    "history",
    "machines",
    "roofline",
    "first-calls",
    "conditions",
]
H100 = "h100-80gb-hbm3-intel-xeon-16c"


class Visitor:
    """Drive one open page, and collect its errors and its requests for other files."""

    def __init__(self, page, path, settings):
        self.page, self.complaints = page, []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("request", self._on_request)
        self._address = path.as_uri()
        page.goto(f"{self._address}#{urlencode(settings)}")
        page.wait_for_selector(READY)

    def _on_request(self, request):
        if not request.url.startswith((self._address, "blob:", "data:")):
            self.complaints.append(f"asked for {request.url}")

    def after(self, action):
        """Run an action that redraws the page, and wait until it is drawn."""
        self.page.evaluate("document.querySelector('main').ariaBusy = true")
        action()
        self.page.wait_for_selector(READY)
        return self

    def go(self, **settings):
        """Replace the settings in the address, and wait for the page to redraw."""
        address = urlencode({"from": "test", **settings})
        return self.after(lambda: self.page.evaluate("to => location.hash = to", address))

    def choose(self, name, value):
        """Pick a value in a control, and wait for the page to redraw."""
        return self.after(lambda: self.page.select_option(f"select[name={name}]", value))

    def type(self, name, value):
        """Type into a field, and wait for what depends on it to redraw."""
        return self.after(lambda: self.page.fill(f"input[name={name}]", str(value)))

    def charts(self):
        """Return the data and layout of every chart."""
        return self.page.eval_on_selector_all(
            ".chart", "all => all.map(({ data, layout }) => ({ data, layout }))"
        )

    def traces(self, chart, meta=None):
        """Return a chart's lines by name, or its brackets or guides if `meta` names them."""
        return {t["name"]: t for t in self.charts()[chart]["data"] if t.get("meta") == meta}

    def text(self, selector="main"):
        """Return the visible text of an element."""
        return self.page.inner_text(selector)

    def rows(self, selector):
        """Return the text of a table's cells, row by row."""
        return self.page.eval_on_selector_all(
            f"{selector} tbody tr", "all => all.map(row => [...row.cells].map(c => c.textContent))"
        )

    def unfold(self):
        """Open every folded section, and wait until each is filled."""
        self.page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        self.page.wait_for_function("!document.querySelector('details > summary:only-child')")
