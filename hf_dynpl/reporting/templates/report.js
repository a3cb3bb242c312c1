// The worklist, and printing. A patient's view is inert text until it is shown.
(() => {
  const byId = (id) => document.getElementById(id);
  const entries = JSON.parse(byId("entries").textContent);

  byId("with-notes").checked = !entries.some((entry) => entry.long);
  byId("print-one").addEventListener("click", () => {
    document.body.classList.add("print-one");
    print();
  });
  addEventListener("afterprint", () => {
    document.body.classList.remove("print-one");
    byId("printed").replaceChildren();
  });
  if (entries.length === 1) return;

  const views = document.querySelectorAll('script[type="text/html"]');
  const select = byId("outcome"), list = byId("patients");
  const outcome = () => select?.selectedIndex ?? 0;
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  let listed = [], current;

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children);
    return element;
  }

  entries.forEach((entry, index) => {
    entry.index = index;
    entry.button = make("button", "", make("bdi", "", entry.id), make("b", "number"), make("span", "muted"));
    entry.button.tabIndex = -1;
    entry.button.title = entry.id;
    entry.button.addEventListener("click", () => show(entry));
    entry.item = make("li", "", entry.button);
  });

  function fill(element, entry) {
    element.innerHTML = views[entry.index].textContent; // Escaped when the report was written.
    hfdPatient.showOutcome(element, outcome());
  }

  function placeOf(entry) {
    const place = listed.indexOf(entry);
    return place < 0 ? "not among those found" : `${place + 1} of ${listed.length}`;
  }

  function markCurrent() {
    const place = listed.indexOf(current);
    // One stop for the Tab key, or it would take hundreds to get past the list.
    for (const entry of entries) entry.button.tabIndex = entry === listed[Math.max(place, 0)] ? 0 : -1;
    byId("place").textContent = placeOf(current);
    byId("previous").setAttribute("aria-disabled", place <= 0);
    byId("next").setAttribute("aria-disabled", place === listed.length - 1);
    if (place < 0) return;
    const row = current.item.getBoundingClientRect(), pane = list.getBoundingClientRect();
    const bottom = Math.min(pane.bottom, Math.max(innerHeight, pane.top + row.height));
    list.scrollTop += Math.min(row.top - pane.top, 0) + Math.max(row.bottom - bottom, 0);
  }

  function show(entry) {
    if (!entry || entry === current) return;
    current?.button.removeAttribute("aria-current");
    current = entry;
    entry.button.setAttribute("aria-current", "true");
    byId("name").textContent = entry.id;
    fill(byId("view"), entry);
    if (byId("current").getBoundingClientRect().top < 0) byId("current").scrollIntoView();
    markCurrent();
  }

  function arrange() {
    const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
    const found = (entry) => words.every((word) => (entry.words ??= folded([entry.id, ...entry.names].join(" "))).includes(word));
    const risk = (entry) => (entry.scored ? entry.risks[outcome()] ?? 0 : -1);
    listed = entries.filter(found).sort((a, b) => risk(b) - risk(a));
    for (const entry of listed) {
      const [, figure, finding] = entry.button.children;
      figure.textContent = entry.scored ? entry.shown[outcome()] ?? "" : "Not scored";
      finding.textContent = [entry.truncated && "Truncated", entry.leading[outcome()]].filter(Boolean).join(" \u00b7 ");
    }
    const items = document.createDocumentFragment();
    for (const entry of listed) items.append(entry.item);
    list.replaceChildren(items);
    byId("count").textContent = `${words.length ? `${listed.length} of ` : ""}${entries.length} notes`;
    if (current) markCurrent();
  }

  const step = (by) => show(listed[listed.indexOf(current) + by]);
  byId("previous").addEventListener("click", () => step(-1));
  byId("next").addEventListener("click", () => step(1));
  byId("search").addEventListener("input", arrange);
  byId("search").addEventListener("keydown", (event) => event.key === "Enter" && show(listed[0]));
  list.addEventListener("keydown", (event) => {
    const place = listed.findIndex((entry) => entry.button === event.target), last = listed.length - 1;
    const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
    if (!(event.key in moves)) return;
    event.preventDefault();
    show(listed[Math.min(Math.max(place + moves[event.key], 0), last)]);
    current.button.focus();
  });
  // Sorting anew starts from the top. Choosing a patient's own risk stays with that patient.
  select?.addEventListener("change", () => {
    hfdPatient.showOutcome(byId("view"), outcome());
    arrange();
    show(listed[0]);
  });
  byId("view").addEventListener("hfd-outcome", (event) => {
    select.selectedIndex = event.detail;
    arrange();
  });

  byId("print-all").addEventListener("click", () => print());
  addEventListener("beforeprint", () => {
    byId("printed").replaceChildren();
    if (document.body.classList.contains("print-one")) return;
    for (const entry of listed) {
      const view = make("div", "view");
      const heading = make("h2", "", make("bdi", "", entry.id), " ", make("span", "muted", placeOf(entry)));
      fill(view, entry);
      if (!byId("with-notes").checked) view.querySelector(".note")?.remove();
      byId("printed").append(make("article", "", make("header", "", heading), view));
    }
  });

  const unscored = entries.filter((entry) => !entry.scored).length;
  byId("unscored").hidden = !unscored;
  byId("unscored").textContent = `${unscored} could not be scored, and ${unscored === 1 ? "is" : "are"} listed last.`;
  arrange();
  show(listed[0]);
})();
