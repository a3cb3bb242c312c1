// Switching outcome and finding evidence, for every patient view in the page, now or later.
window.hfdPatient ??= (() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const marksOf = (view, problem, quote) => all(view, `mark[data-quotes~="${problem}-${quote}"]`);

  function showOutcome(view, outcome) {
    for (const element of all(view, "[data-outcome]")) {
      const chosen = element.dataset.outcome === String(outcome);
      if (element.matches("button")) element.setAttribute("aria-pressed", chosen);
      else element.hidden = !chosen;
    }
  }

  function scrollNote(mark) {
    const text = mark.closest(".note-text"), block = mark.parentElement;
    // Blocks out of sight have only a guessed height. Lay out those that will show, or the mark would drift.
    for (const near of [block.previousElementSibling, block, block.nextElementSibling]) near?.classList.add("near");
    // The pane may run off the window, so aim for the part of it that shows.
    const pane = text.getBoundingClientRect();
    const top = Math.max(pane.top, 0), bottom = Math.min(pane.bottom, innerHeight);
    text.scrollTop += mark.getBoundingClientRect().top - (bottom > top ? (top + bottom) / 2 : pane.top + 40);
    mark.scrollIntoView({ block: "nearest" });
  }

  // Without a quote, each further click on a problem goes on to its next one.
  function showEvidence(view, row, quote) {
    const problem = row.dataset.problem, quotes = all(row, ".quote");
    const current = quotes.findIndex((button) => button.hasAttribute("aria-current"));
    const number = quote ? Number(quote.dataset.quote) : (current + 1) % quotes.length;
    for (const other of all(view, ".problem")) {
      const chosen = other.dataset.problem === problem;
      other.classList.toggle("chosen", chosen);
      other.querySelector(".choose")?.setAttribute("aria-pressed", chosen);
      all(other, ".quote").forEach((button, index) => {
        if (chosen && index === number) button.setAttribute("aria-current", "true");
        else button.removeAttribute("aria-current");
      });
    }
    for (const mark of all(view, "mark")) mark.className = "";
    quotes.forEach((_, index) => marksOf(view, problem, index).forEach((mark) => mark.classList.add("chosen")));
    const marks = marksOf(view, problem, number), name = row.querySelector(".name")?.textContent;
    marks.forEach((mark) => mark.classList.add("current"));
    const place = ["No evidence", "Evidence"][quotes.length] ?? `Evidence ${number + 1} of ${quotes.length}`;
    view.querySelector(".showing").textContent = name ? `${place} for ${name}` : row.querySelector("b").textContent;
    // In a narrow view the note has just come up over the list, and may cover the row.
    row.scrollIntoView({ block: "nearest" });
    if (marks.length) scrollNote(marks[0]);
  }

  document.addEventListener("click", (event) => {
    const target = event.composedPath()[0], view = target.closest?.(".hfd.patient");
    if (!view) return;
    const risk = target.closest("button.risk"), row = target.closest(".problem");
    if (risk) {
      showOutcome(view, risk.dataset.outcome);
      view.dispatchEvent(new CustomEvent("hfd-outcome", { bubbles: true, detail: Number(risk.dataset.outcome) }));
    } else if (row) showEvidence(view, row, target.closest(".quote"));
  });

  return { showOutcome };
})();
