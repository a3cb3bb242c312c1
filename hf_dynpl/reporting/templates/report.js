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

  const views = document.querySelectorAll("script.stored");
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

  // Two files may number their rows alike, and a patient may have several notes.
  const sharing = new Map();
  for (const entry of entries) sharing.set(entry.id, (entry.repeat = (sharing.get(entry.id) ?? 0) + 1));

  entries.forEach((entry, index) => {
    if (sharing.get(entry.id) > 1) entry.id += ` (note ${entry.repeat} of ${sharing.get(entry.id)})`;
    entry.index = index;
    entry.button = make("button", "", make("bdi", "", entry.id), make("b", "number"), make("span", "muted"));
    entry.button.tabIndex = -1;
    entry.button.title = entry.id;
    entry.button.addEventListener("click", () => show(entry));
    entry.item = make("li", "", entry.button);
  });

  // Undefined until a compressed view has been unpacked.
  const htmlOf = (entry) => (views[entry.index].type === "text/html" ? views[entry.index].textContent : entry.html);

  async function unpack(entry) {
    if (htmlOf(entry)) return;
    const text = atob(views[entry.index].textContent), bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    entry.html = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).text();
  }

  async function unpackAll() {
    for (const entry of entries) {
      if (htmlOf(entry)) continue;
      await unpack(entry);
      if (entry.index % 16 === 0) await new Promise((resume) => setTimeout(resume)); // Lets the reader's clicks in.
    }
  }

  function fill(element, entry) {
    // The view was escaped when the report was written.
    element.innerHTML = htmlOf(entry) ?? '<p class="notice">This patient was still loading. Print again.</p>';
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

  async function show(entry) {
    if (!entry || entry === current) return;
    current?.button.removeAttribute("aria-current");
    current = entry;
    entry.button.setAttribute("aria-current", "true");
    byId("name").textContent = entry.id;
    markCurrent();
    if (!htmlOf(entry)) {
      byId("view").replaceChildren(); // Never one patient's findings under another's id.
      await unpack(entry);
      if (entry !== current) return;
    }
    fill(byId("view"), entry);
    if (byId("current").getBoundingClientRect().top < 0) byId("current").scrollIntoView();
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

  byId("print-all").addEventListener("click", () => unpackAll().then(() => print()));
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
  // The browser's own print command cannot wait for views to be unpacked.
  show(listed[0]).then(() => setTimeout(unpackAll, 300));
})();
