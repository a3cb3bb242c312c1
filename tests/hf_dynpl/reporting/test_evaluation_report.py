import base64
import copy
import json
import re
import stat
from xml.etree import ElementTree

import matplotlib
import pytest

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.evaluation.diagnosis import evaluate_diagnoses
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.models.wording import RESEARCH_NOTICE, SYNTHETIC_NOTICE
from hf_dynpl.reporting import plots
from hf_dynpl.reporting.evaluation_report import SYNTHETIC_TEST_NOTICE, write_evaluation_report
from hf_dynpl.reporting.plots_canvas import run_style
from tests import toy
from tests.hf_dynpl.support_sets.small import make_examples, make_model

MARKUP = '<img src=x onerror="window.ran=1"></table>{{ 7*7 }} $x^$ 肺炎'


@pytest.fixture(scope="module")
def pipe(toy_model):
    return hf_dynpl.pipeline(toy_model)


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grouped")
    table = toy.write_table(folder / "toy.csv")
    TableBuilder.build(folder / "dataset", path=table, outcome_columns=["died"], group_columns=["returned"])
    return folder / "dataset"


@pytest.fixture(scope="module")
def measured(pipe, grouped):
    """With subgroups, and an outcome that the dataset lacks."""
    options = {"bootstrap": 50, "baseline": (pipe.model, pipe.tokenizer)}
    return json.dumps(evaluate_model(pipe.model, pipe.tokenizer, grouped, curves=True, **options), allow_nan=False)


@pytest.fixture
def result(measured):
    return json.loads(measured)


@pytest.fixture
def show(browser, tmp_path):
    def run(runs, width=1280):
        write_evaluation_report(tmp_path / "page.html", runs)
        page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.goto((tmp_path / "page.html").as_uri())
        assert not faults
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return run


def test_the_command_writes_a_private_page_without_patients(cli, pipe, toy_model, toy_dataset, tmp_path):
    file = tmp_path / "new" / "page.html"
    done = cli("evaluate", toy_model, "--dataset", toy_dataset, "--bootstrap=0", "--json", "--report", file)
    result, page = json.loads(done.out), re.sub(r'"data:[^"]*"', "", file.read_text(encoding="utf-8"))
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert RESEARCH_NOTICE[:30] in page
    assert "synthetic" not in page
    assert not re.search(r"\b[np]\d+\b|renal", page + done.out)
    importance = {item["code"]: item["importance"]["died"] for item in pipe(toy.NOTE, top_k=None)["problems"]}
    assert {item["code"]: item["importance"] for item in result["risk_factors"]["died"]} == pytest.approx(importance)
    assert {item["code"] for item in result["risk_factors"]["died"][:2]} == {"kidney", "blood"}


def test_mistakes_are_refused_and_leave_no_file(cli, result, toy_model, toy_dataset, tmp_path):
    done = cli("evaluate", toy_model, "--dataset", toy_dataset, "--report", tmp_path / "notes.csv")
    assert done.status
    assert "evaluation.html" in done.err
    del result["curves"]
    for runs, message in (({}, "at least one"), ({"plain": result}, "curves=True")):
        with pytest.raises(ValueError, match=message):
            write_evaluation_report(tmp_path / "page.html", runs)
    assert not list(tmp_path.iterdir())


def test_a_reader_finds_the_figures_and_plots_of_each_run(show, result):
    other = copy.deepcopy(result) | {"split": "validation", "overlap": "fitted"}
    other["provenance"]["data_access"] = "synthetic"
    page = show({"first": result, "second": other}, width=768)
    page.get_by_role("link", name="Problems").focus()
    page.keyboard.press("Enter")
    assert page.locator(":target h2").inner_text() == "Problems"

    died, auroc = page.locator("#part-1"), result["outcomes"]["died"]["auroc"]
    low, high = result["intervals"]["outcomes.died"]["auroc"]
    assert died.locator(".headline td").first.inner_text().split("\n") == [f"{auroc:.3f}", f"{low:.3f} to {high:.3f}"]
    assert died.locator("h3").all_inner_texts() == [
        "Curves",
        "Against the baseline",
        "Global risk factors",
        "Subgroups",
    ]
    assert died.locator("figure img[alt]").count() == 5
    assert f"first, {auroc:.3f}; second" in died.locator("figure img").first.get_attribute("alt")
    assert page.locator("#part-2 figure").count() == 0
    for warning in ("learned from synthetic data", "flatter", "not all scored on the same rows", "Without a case"):
        assert page.locator(".notice", has_text=warning).count() == 1


def test_names_stay_text(show, result, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    result["risk_factors"]["died"][0]["name"] = MARKUP
    result["subgroups"]["died.a=$x^$ <b>\x01肺"] = result["subgroups"]["died.returned=0"]
    renamed = re.sub(r"died", lambda _: json.dumps(MARKUP)[1:-1], json.dumps(result))
    page = show({MARKUP * 3: json.loads(renamed)}, width=768)
    assert page.evaluate("window.ran") is None
    for place in (".masthead p", "#part-1 h2", ".factors tbody th", ".run"):
        assert MARKUP in page.locator(place).first.inner_text()
    picture = base64.b64decode(page.locator("#part-1 .beside figure img").get_attribute("src").partition(",")[2])
    assert "a: $x^$ <b> 肺" in ElementTree.fromstring(picture).itertext()


def test_a_diagnosis_model_shows_its_gain_by_support_size(show, result):
    figures = evaluate_diagnoses(make_model(), make_examples(), support_size=2, draws=1, bootstrap=20, curves=True)
    run = {name: result[name] for name in ("split", "fold", "overlap", "dataset")} | figures
    page = show({"diagnosis": run | {"provenance": {"access": "synthetic"}}})
    assert SYNTHETIC_NOTICE in page.get_by_role("note").inner_text()
    rows = page.get_by_role("region", name="Gain by support size").locator("tbody tr")
    assert rows.count() == 3
    assert f"{abs(figures['by_support_size']['2']['map_gain']):.3f}" in rows.last.locator("td").last.inner_text()
    assert page.locator("figcaption").all_inner_texts()[4:] == ["Gain in mAP", "Gain in macro AUROC", "mAP by subgroup"]


@pytest.mark.parametrize("parent", [None, {"access": "synthetic"}])
def test_synthetic_test_data_is_said(result, tmp_path, parent):
    result["provenance"]["parent"] = parent
    result["dataset"]["access"], result["curves"] = "synthetic", {}
    write_evaluation_report(tmp_path / "page.html", {"run": result})
    assert SYNTHETIC_TEST_NOTICE in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_runs_differ_without_colour_and_undefined_gains_can_be_drawn():
    assert len({(style["linestyle"], style["marker"]) for style in map(run_style, range(40))}) == 40
    assert plots.support_gain({0: {0: (None, None), 1: (0.1, [0, 0.2])}}, "Gain").startswith("data:image/svg")
