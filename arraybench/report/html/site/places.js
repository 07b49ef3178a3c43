// Remember how far each history entry was scrolled and what was unfolded, so that Back returns there.

const places = new Map();
let shownEntry = null;

const placeNow = () => ({
  top: window.scrollY,
  open: [...document.querySelectorAll("main details")].map((node) => node.open),
});

// Note the place that is being left, and return the one to show. Call this before the page changes.
function enterPlace(isSameView) {
  const left = placeNow();
  if (shownEntry) places.set(shownEntry, left);
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  shownEntry = history.state.entry;
  return places.get(shownEntry) ?? history.state.place ?? { top: isSameView ? left.top : 0, open: [] };
}

function restorePlace({ top, open }) {
  // The collection is live, since a section can hold further ones once it is filled.
  const sections = document.querySelector("main").getElementsByTagName("details");
  for (let i = 0; i < sections.length; i++) {
    if (!open[i]) continue;
    sections[i].open = true;
    sections[i].dispatchEvent(new Event("toggle"));
  }
  window.scrollTo(0, top);
}

// The entry itself keeps the place for a reload, and for a return from another page.
function storePlace() {
  if (shownEntry && history.state?.entry === shownEntry) history.replaceState({ entry: shownEntry, place: placeNow() }, "");
}

// The browser would scroll before the view is drawn.
history.scrollRestoration = "manual";
document.addEventListener("scrollend", storePlace);
document.addEventListener("click", storePlace);
