// The page's state lives here, in this tab's memory alone. The server renders and escapes all the HTML that is shown.
window.dynpl = (() => {
  "use strict";
  const settings = window.dynplSettings;
  const PAGE_ROWS = 10;
  const workupSlots = ["diagnoses", "movers", ...(settings.checks ? ["checks"] : [])];
  const element = (id) => document.getElementById(id);
  const box = () => document.querySelector("#note textarea");
  const noCodes = () => ({ support: [], ruled_out: [] });
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  let showCodes = () => {};
  let upload = null; // A text box changes line ends, and the model should read the file as it is.
  let note = null; // The last one sent: {shown, text, remark, id, encoding, done, fault, codes, before, rows, turn}
  let codes = noCodes();
  let inPickers = noCodes();
  let isCurrent = false;

  function say(message, isFault = false) {
    element("status").textContent = message;
    element("status").classList.toggle("fault", isFault);
  }

  async function post(route, body, options = {}) {
    const isFile = body instanceof Blob;
    const response = await fetch(route, {
      method: "POST",
      headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
      body: isFile ? body : JSON.stringify(body),
      ...options,
    }).catch(() => {
      throw new Error("The server does not answer. Is it still running?");
    });
    const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}. Try again.` }));
    if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
    return reply;
  }

  function forget(old) {
    if (old?.id) post("api/forget", { note_id: old.id }, { keepalive: true }).catch(() => {});
  }

  function setCodes(next) {
    codes = next;
    showCodes();
  }

  // Hides the results when the box no longer holds their note, and brings them back when an edit is undone.
  function compare() {
    const was = isCurrent;
    isCurrent = note !== null && box().value === note.shown;
    document.documentElement.dataset.state = !isCurrent ? "other" : note.done && !note.fault ? "current" : "waiting";
    // The next note may be another patient's, who must not inherit these diagnoses.
    if (was !== isCurrent) setCodes(isCurrent ? note.codes : noCodes());
    if (isCurrent && note.fault) say(note.fault, true);
    else if (isCurrent) say(note.done ? note.remark || "These results are for the note above." : "Reading the note…");
    else if (note && !note.fault) say("The note has changed, so its results and diagnoses are put away. Read it again, or undo the change.");
    else say("Results appear here once a note is read. Ctrl+Enter reads it too.");
  }

  function discard() {
    forget(note);
    note = null;
    isCurrent = false;
    for (const id of ["risks", ...workupSlots]) element(id)?.replaceChildren();
    compare();
  }

  function fail(mine, error) {
    if (mine !== note) return;
    mine.fault = error.message;
    compare();
  }

  async function encode(mine) {
    mine.id = (await post("api/encode", { text: mine.text })).note_id;
    if (mine !== note) forget(mine);
  }

  async function read() {
    const shown = box().value;
    if (isCurrent && !note.done && !note.fault) return;
    discard();
    const { text, remark } = upload?.shown === shown ? upload : { text: shown };
    const mine = (note = { shown, text, remark, codes, before: noCodes(), rows: PAGE_ROWS, turn: 0 });
    compare();
    box().scrollTop = 0;
    try {
      const [risks] = await Promise.all([settings.risks && post("page/risks", { text }), settings.diagnoses && encode(mine)]);
      if (mine !== note) return;
      if (risks) element("risks").innerHTML = risks.html;
      if (settings.diagnoses) await ask(mine);
      if (mine !== note) return;
      mine.done = true;
      compare();
    } catch (error) {
      fail(mine, error);
    }
  }

  // The server lets go of a note that lies unused, or when many others come. It is then sent again.
  async function query(mine, route, body) {
    const id = mine.id;
    try {
      return await post(route, { ...body, note_id: id });
    } catch (error) {
      if (error.status !== 404 || mine !== note) throw error;
      if (mine.id === id) await (mine.encoding ??= encode(mine).finally(() => (mine.encoding = null)));
      return post(route, { ...body, note_id: mine.id });
    }
  }

  // Answers can arrive out of order, so only the last question's are shown. The slower checks are not waited for.
  async function ask(mine) {
    const turn = ++mine.turn;
    const isLatest = () => mine === note && turn === mine.turn;
    const show = (route, body) =>
      query(mine, route, body).then(
        (parts) => isLatest() && fill(parts),
        (error) => isLatest() && fail(mine, error),
      );
    for (const id of workupSlots) element(id).ariaBusy = "true";
    await show("page/differential", { ...mine.codes, before: mine.before, top_k: mine.rows });
    if (settings.checks && isLatest() && !mine.fault) show("page/checks", mine.codes);
  }

  // The keyboard stays at its place in a list.
  function fill(parts) {
    for (const [id, html] of Object.entries(parts)) {
      const slot = element(id);
      const place = [...slot.querySelectorAll("button")].indexOf(document.activeElement);
      slot.innerHTML = html;
      slot.ariaBusy = "false";
      const buttons = slot.querySelectorAll("button");
      if (place >= 0) buttons[Math.min(place, buttons.length - 1)]?.focus({ preventScroll: true });
    }
  }

  function askAgain() {
    if (note.id && !note.fault) ask(note);
  }

  function pick(list, chosen) {
    const other = list === "support" ? "ruled_out" : "support";
    const kept = settings.exclusive ? codes[other].filter((code) => !chosen.includes(code)) : codes[other];
    setCodes({ ...codes, [list]: [...chosen], [other]: kept });
    if (!isCurrent) return;
    Object.assign(note, { before: note.codes, codes });
    askAgain();
  }

  // Gradio reports our own changes too, and late.
  function picked(list, chosen) {
    if (same(chosen, inPickers[list])) return;
    inPickers = { ...inPickers, [list]: [...chosen] };
    // The open list of choices would cover the results.
    element(list).querySelector("input").dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
    pick(list, chosen);
  }

  function write(text) {
    box().value = text;
    box().dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function open(file) {
    if (!file) return;
    clear();
    if (!/\.txt$/i.test(file.name)) return say("Upload a .txt file with one note, or paste the note's text.", true);
    const mine = (upload = {});
    say("Opening the file…");
    try {
      const { text, guessed } = await post("page/decode", file);
      if (mine !== upload || box().value) return;
      write(text);
      const remark = guessed && `The file is not Unicode. Read as Windows-1252, it has these characters: ${guessed}. If they are wrong, save it as UTF-8.`;
      Object.assign(mine, { shown: box().value, text, remark });
      await read();
    } catch (error) {
      if (mine === upload) say(error.message, true);
    }
  }

  function clear() {
    if (note) setCodes(noCodes());
    upload = null;
    write("");
    discard();
  }

  document.addEventListener("input", (event) => event.target === box() && compare());
  document.addEventListener("keydown", (event) => {
    if (event.target === box() && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      read();
    } else if (event.target.role === "tab" && ["ArrowLeft", "ArrowRight"].includes(event.key)) {
      const other = event.target.nextElementSibling ?? event.target.previousElementSibling;
      other.focus();
      other.click();
    }
  });
  document.addEventListener("click", ({ target }) => {
    if (target.role === "tab") for (const tab of target.parentElement.children) tab.ariaSelected = tab === target;
  });
  document.addEventListener("change", ({ target }) => {
    if (target.id !== "file") return;
    open(target.files[0]);
    target.value = "";
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("#workup button");
    // The second click of a double click would land on the row that has just moved up.
    if (!button || event.detail > 1) return;
    const { list, code } = button.dataset;
    if (list) return pick(list, [...new Set([...codes[list], JSON.parse(code)])]);
    note.rows += 2 * PAGE_ROWS;
    askAgain();
  });
  // Gradio names these buttons by a choice's position, as in "Remove 52".
  for (const type of ["focusin", "pointerover"]) {
    document.addEventListener(type, ({ target }) => {
      const button = target.closest?.(".token .token-remove");
      if (button) button.title = `Take back ${button.parentElement.textContent.trim()}`;
    });
  }
  // A dropped file would otherwise replace the page.
  for (const type of ["dragover", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
  window.addEventListener("pagehide", () => box() && clear());

  return {
    read: () => void read(),
    clear() {
      clear();
      setCodes(noCodes());
    },
    picked,
    chooseFile: () => element("file").click(),
    codes() {
      inPickers = codes;
      return [[...codes.support], [...codes.ruled_out]];
    },
    start(callback) {
      showCodes = callback;
      compare();
    },
  };
})();
