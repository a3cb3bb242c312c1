"""The app in Chromium. Gradio's page is slow to load, so most tests share one and clear it."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from hf_dynpl.app import launch
from hf_dynpl.models.wording import percent
from hf_dynpl.reporting.note_marks import quotations
from tests import toy
from tests.hf_dynpl.app.serving import MARKUP, NAMES, PASSWORD, diagnosis_pipe

PATIENCE = 120_000  # Milliseconds, which only a failing test spends.
expect.set_options(timeout=PATIENCE)
OTHER = "Congestive heart failure. Family visited."


@contextmanager
def visit(browser, app):
    """Any request to another host is blocked and fails the test, as does a script's error or a breach of policy."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.route(
            lambda url: not url.startswith(f"{app.url}/"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
        page.goto(app.url)
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def shared_page(browser, app):
    with visit(browser, app) as page:
        yield page


@pytest.fixture
def page(shared_page):
    write(shared_page, "x")  # Gradio calls a button's handler late. Its emptying this shows that it has.
    shared_page.get_by_role("button", name="Start over").click()
    expect(shared_page.locator("#note textarea")).to_be_empty()
    shared_page.get_by_role("tab", name="Differential").click()
    expect(shared_page.locator("#status")).to_contain_text("Results appear here")
    return shared_page


def write(page, text):
    expect(page.locator("#status")).not_to_be_empty()  # The script has started.
    page.locator("#note textarea").fill(text)


def read(page, text):
    write(page, text)
    page.get_by_role("button", name="Read the note").click()
    expect(page.locator("#status")).to_have_text("These results are for the note above.")


def search(page, picker, words):
    page.locator(f"#{picker} input").press_sequentially(words)
    expect(page.get_by_role("option")).to_have_count(1)
    page.get_by_role("option").click()
    expect(page.get_by_role("option")).to_have_count(0)


def expect_differential(page, app, text, **codes):
    rows = app.service.diagnosis({"text": text, **codes})
    expect(page.locator("#diagnoses .name")).to_have_text([row["name"] for row in rows])
    expect(page.locator("#diagnoses td.likelihood")).to_have_text([percent(row["probability"]) for row in rows])
    expect(page.locator("#diagnoses")).to_be_visible()


def test_risks_and_evidence_with_markup_emoji_and_accents(page, risk_pipe):
    text = f"\N{FACE WITH MEDICAL MASK}\N{FAMILY} Zoë, café. {MARKUP}\n{toy.NOTE}"
    read(page, text)
    expect(page.locator("#diagnoses .name", has_text="onerror")).to_have_text(MARKUP)
    page.get_by_role("tab", name="Risks and problem list").click()
    result = risk_pipe(text, outcome="died")
    expect(page.locator(".risk b")).to_have_text([percent(risk) for risk in result["risks"].values()])
    problems = page.locator(".problem-list:visible .name")
    expect(problems).to_have_text([problem["name"] for problem in result["problems"]])
    assert MARKUP in problems.all_text_contents()
    for place, problem in enumerate(result["problems"]):
        problems.nth(place).click()
        first, *_ = quotations(text, [(phrase["start"], phrase["end"]) for phrase in problem["evidence"]])
        marked = "".join(page.locator("mark.current").all_text_contents())
        assert marked == "".join(text[start:end] for start, end in first.phrases)  # Neighbours are marked together.
        assert problem["evidence"][0]["text"] in marked
        expect(page.locator("mark.current").first).to_be_in_viewport()
    assert page.locator(".note-text").text_content() == text
    assert page.evaluate("window.hit") is None and page.locator("img[src=x]").count() == 0
    expect(page.get_by_role("note")).to_contain_text("research software")
    expect(page.get_by_role("note")).to_contain_text("synthetic data")


def test_working_through_a_differential_encodes_once(page, app, encodings):
    read(page, toy.NOTE)
    page.locator("#diagnoses").get_by_role("button", name="Show more").click()
    expect(page.locator("#diagnoses .name")).to_have_count(12)
    page.locator("#diagnoses").get_by_role("button", name="Confirm Gout").click()
    expect(page.locator("#support .token")).to_contain_text("Gout")
    search(page, "ruled_out", "onerror")
    expect(page.locator("#movers")).to_contain_text(f"After ruling out {MARKUP}:")
    expect(page.locator("#checks")).to_have_attribute("aria-busy", "false")
    assert len(encodings) == 1

    pipe, codes = app.service.diagnosis, {"support": ["c0"], "ruled_out": ["c2"]}
    expect_differential(page, app, toy.NOTE, **codes)
    note = pipe.encode(toy.NOTE)
    expect(page.locator("#checks .name")).to_have_text([row["name"] for row in pipe.check_next(note, **codes)])
    was = {row["code"]: row["probability"] for row in pipe.what_if(note, ["c0"], top_k=None)}
    changes = [100 * (row["probability"] - was[row["code"]]) for row in pipe.what_if(note, **codes)]
    expect(page.locator("#movers .rose").first).to_have_text(f"▲ +{max(changes):.1f}")
    expect(page.locator("#movers .fell").first).to_have_text(f"▼ \N{MINUS SIGN}{-min(changes):.1f}")

    search(page, "ruled_out", "gou")  # A change of mind takes it out of the other list.
    expect(page.locator("#support .token")).to_have_count(0)
    expect_differential(page, app, toy.NOTE, ruled_out=["c0", "c2"])
    assert page.evaluate("window.hit") is None
    stored = "async () => [localStorage.length, sessionStorage.length, await indexedDB.databases(), document.cookie]"
    assert page.evaluate(stored) == [0, 0, [], ""]


def test_a_changed_note_hides_the_old_results_and_diagnoses(page, app):
    read(page, toy.NOTE)
    search(page, "support", "gout")
    expect(page.locator("#movers")).to_contain_text("After confirming Gout")
    page.locator("#note textarea").press("x")
    assert page.locator(".result:visible").count() == 0
    expect(page.locator("#status")).to_contain_text("The note has changed")
    expect(page.locator("#support .token")).to_have_count(0)
    page.locator("#note textarea").press("Backspace")
    expect(page.locator("#support .token")).to_have_count(1)
    expect_differential(page, app, toy.NOTE, support=["c0"])
    read(page, OTHER)
    expect_differential(page, app, OTHER)


def test_an_answer_that_comes_after_an_edit_is_not_shown(page):
    held = []
    page.route("**/api/encode", lambda route: held.append(route), times=1)
    page.locator("#note textarea").fill(toy.NOTE)
    with page.expect_request("**/api/encode"):
        page.keyboard.press("Control+Enter")
    while not held:  # A route's handler runs after the request's event, and only while Playwright is being called.
        page.wait_for_timeout(10)
    page.locator("#note textarea").fill(OTHER)
    with page.expect_response("**/page/checks"):
        held[0].continue_()
    assert page.locator(".result:visible").count() == 0
    expect(page.locator("#status")).to_contain_text("The note has changed")


def test_an_expired_note_is_sent_again_and_starting_over_forgets_it(page, app):
    read(page, toy.NOTE)
    expect(page.locator("#checks")).to_have_attribute("aria-busy", "false")
    app.service.notes.clear()
    search(page, "support", "ané")
    expect_differential(page, app, toy.NOTE, support=[NAMES[1]])
    assert len(app.service.notes) == 1
    with page.expect_response("**/api/forget"):
        page.get_by_role("button", name="Start over").click()
    assert len(app.service.notes) == 0 and "renal" not in page.content()


def test_uploads_and_mistakes(page, app):
    def upload(name, content):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a file").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    text = f"Fièvre.\r\n{OTHER}"
    with page.expect_request("**/api/encode") as sent:
        upload("note.txt", text.encode("cp1252"))
    assert sent.value.post_data_json == {"text": text}
    expect(page.locator("#status")).to_contain_text("it has these characters: è.")
    expect_differential(page, app, text)
    for name, content, message in (("note.pdf", b"%PDF", "Upload a .txt file"), ("note.txt", b"", "The note is empty")):
        upload(name, content)
        expect(page.locator("#status")).to_contain_text(message)
        assert page.locator(".result:visible").count() == 0


def test_the_keyboard_reaches_everything(page, app):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.locator("#note textarea").fill(toy.NOTE)
    tab_to("#actions button")
    page.keyboard.press("Enter")
    expect_differential(page, app, toy.NOTE)
    tab_to("[role=tab]")
    page.keyboard.press("Enter")
    tab_to(".problem button")
    page.keyboard.press("Enter")
    expect(page.locator("mark.current").first).to_be_visible()
    page.get_by_role("tab").first.press("ArrowRight")
    tab_to("#support input")
    page.keyboard.type("pneum")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    expect_differential(page, app, toy.NOTE, support=["c3"])
    tab_to("#diagnoses [data-list=ruled_out]")
    page.keyboard.press("Space")
    first = app.service.diagnosis({"text": toy.NOTE, "support": ["c3"]})[0]["code"]
    expect_differential(page, app, toy.NOTE, support=["c3"], ruled_out=[first])
    expect(page.locator("#diagnoses [data-list=ruled_out]").first).to_be_focused()
    expect(page.locator("#checks")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#ruled_out .token")).to_have_count(1)
    tab_to("#checks button")
    page.locator("#support .token-remove").first.focus()
    page.get_by_role("button", name="Take back Pneumonia").press("Enter")
    expect_differential(page, app, toy.NOTE, ruled_out=[first])


def test_a_tablet_has_one_font_and_no_sideways_scrolling(page):
    read(page, toy.NOTE)
    page.set_viewport_size({"width": 768, "height": 1024})
    for tab in page.get_by_role("tab").all():
        tab.click()
        fonts = "['#actions button', '#status'].map(one => getComputedStyle(document.querySelector(one)).fontFamily)"
        assert len(set(page.evaluate(fonts))) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 768
    page.set_viewport_size({"width": 1366, "height": 768})


def test_logging_in_and_out_of_an_app_with_one_model(browser):
    with launch(diagnosis_pipe(task="readmission"), password=PASSWORD) as app, visit(browser, app) as page:
        for password in ("wrong", PASSWORD):
            expect(page.get_by_role("note")).to_contain_text("research software")
            expect(page.get_by_role("alert")).to_have_count(int(password == PASSWORD))
            page.get_by_label("User name").fill("dynpl")
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Log in").click()
        read(page, toy.NOTE)
        search(page, "support", "gout")
        expect(page.locator("#movers")).to_contain_text("After adding Gout")
        expect_differential(page, app, toy.NOTE, support=["c0"])
        cookies = page.context.cookies()
        page.get_by_role("button", name="Log out").click()
        expect(page.get_by_label("Password")).to_be_visible()
        page.context.add_cookies(cookies)
        assert page.request.get(f"{app.url}/api/models").status == 401
