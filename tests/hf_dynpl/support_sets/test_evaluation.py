import json

import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss, f1_score, ndcg_score, roc_auc_score

from hf_dynpl.evaluation import score_tables
from hf_dynpl.evaluation.bootstrap import interval, split_weights
from hf_dynpl.evaluation.diagnosis import BATCH_ROWS, evaluate_diagnoses, score_diagnoses
from hf_dynpl.evaluation.diagnosis_figures import diagnosis_metrics
from hf_dynpl.evaluation.row_metrics import row_metrics
from hf_dynpl.evaluation.support_cases import Cases
from hf_dynpl.models.collation import pad_token_ids
from tests.hf_dynpl.support_sets.small import CODES, EXTRAS, LABELS, PAD, make_config, make_examples, make_model, masks
from tests.launching import launch_pair


def plain_map(cells, scores):
    rows = [
        (truth[truth >= 0], row[truth >= 0]) for truth, row in zip(cells, scores, strict=True) if (truth == 1).any()
    ]
    return np.mean([average_precision_score(*row) for row in rows])


def plain_auroc(cells, scores):
    columns = [(truth[truth >= 0], row[truth >= 0]) for truth, row in zip(cells.T, scores.T, strict=True)]
    return np.mean([roc_auc_score(*column) for column in columns if len(set(column[0])) == 2])


@torch.no_grad()
def full_passes(model, examples, rows, sets):
    return model(**pad_token_ids([examples.tokens[row] for row in rows], PAD), support=masks(*sets)).logits.numpy()


@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_row_metrics_agree_with_scikit_learn(decimals):
    rng = np.random.default_rng(0)
    cells = rng.choice([0, 1, np.nan], (25, 20), p=[0.7, 0.2, 0.1])
    cells[0], scores = 0, rng.normal(size=cells.shape).round(decimals)
    figures = row_metrics(cells, scores)
    assert all(np.isnan(values[0]) for values in figures.values())
    for row in np.flatnonzero((cells == 1).any(axis=1)):
        truth, ranked = cells[row, cells[row] >= 0], scores[row, cells[row] >= 0]
        assert figures["map"][row] == pytest.approx(average_precision_score(truth, ranked))
        for name, cutoff in (("ndcg", None), ("ndcg_at_5", 5), ("ndcg_at_30", 30)):
            assert figures[name][row] == pytest.approx(ndcg_score([truth], [ranked], k=cutoff))
        # Level cells share their places, so each place holds the mean of its level.
        hits = sum(truth[ranked == score].mean() for score in np.sort(ranked)[-5:])
        assert (figures["precision_at_5"][row], figures["recall_at_5"][row]) == pytest.approx(
            (hits / 5, hits / truth.sum())
        )


def test_the_figures_are_scikit_learns_on_full_passes_and_each_note_is_encoded_once():
    model, examples, encoded = make_model("full-text-attention", **EXTRAS), make_examples(30), []
    hook = model.encoder.register_forward_hook(lambda _, inputs, __: encoded.append(len(inputs[0])))
    result = evaluate_diagnoses(model, examples, support_size=2, min_codes=3)
    hook.remove()
    cases, maps, aurocs = Cases(model.config, examples, support_size=2, min_codes=3), [], []
    assert sum(encoded) == result["rows"] == sum(len(codes) >= 3 for codes in examples.columns["codes"])
    for draw in range(5):
        sets = [cases.support(case, draw, 2) for case in range(len(cases))]
        cells = np.where(masks(*sets), np.nan, cases.labels)
        scores = full_passes(model, examples, cases.rows, sets)
        maps.append(plain_map(cells, scores))
        aurocs.append(plain_auroc(cells, scores))
    figures = result["diagnoses"]
    assert (figures["map"], figures["macro_auroc"]) == pytest.approx((np.mean(maps), np.mean(aurocs)))
    assert figures["map_se"] == pytest.approx(np.std(maps, ddof=1) / 5**0.5)
    assert result["by_support_size"]["2"]["map"] == pytest.approx(maps[0])
    json.dumps(result, allow_nan=False)


def test_intervals_gains_and_subgroups_are_scikit_learns_on_the_drawn_patients(monkeypatch):
    monkeypatch.setattr("hf_dynpl.evaluation.subgroups.FEWEST_PATIENTS", 8)
    model, other, examples = make_model(), make_model("text-only"), make_examples(24)
    options = {"support_size": 2, "draws": 2}
    result = evaluate_diagnoses(model, examples, **options, bootstrap=4, baseline=(other, examples))
    cases, theirs = Cases(model.config, examples, **options), full_passes(other, examples, range(24), [[]] * 24)
    sets = [[cases.support(case, draw, 2) for case in range(24)] for draw in range(2)]
    ours = [full_passes(model, examples, range(24), drawn) for drawn in sets]

    def figures(draw, scores, rows):
        cells, scores = cases.cells(draw, 2)[rows], scores[rows]
        truth, risks = cells[cells >= 0], expit(scores[cells >= 0])
        pooled = brier_score_loss(truth, risks), f1_score(truth, risks >= 0.5)
        return plain_auroc(cells, scores), plain_map(cells, scores), *pooled

    resampled = [np.repeat(range(24), counts.astype(int)) for counts in split_weights(cases.patients(), 4, 0).T]
    first, second = (
        np.mean([[figures(draw, scores[draw], rows) for rows in resampled] for draw in range(2)], axis=0).T
        for scores in (ours, [theirs] * 2)
    )
    for name, values, base in zip(("macro_auroc", "map", "brier", "micro_f1"), first, second, strict=True):
        assert result["diagnoses"][name] == pytest.approx(values[0], abs=1e-5)
        assert result["intervals"]["diagnoses"][name] == pytest.approx(interval(values), abs=1e-5)
        assert result["gains"][f"diagnoses.{name}"]["interval"] == pytest.approx(interval(values - base, -1), abs=1e-5)
    ward = result["subgroups"]["diagnoses.ward=b"]
    assert (ward["rows"], ward["macro_auroc"], ward["map"]) == pytest.approx((8, *figures(0, ours[0], np.s_[::3])[:2]))


def test_a_baseline_that_reads_support_is_given_the_same_sets():
    model, examples = make_model(), make_examples(20)
    options = {"support_size": 2, "draws": 2, "bootstrap": 5}
    alone, result = (evaluate_diagnoses(model, examples, **options, baseline=b) for b in (None, (model, examples)))
    assert result["baseline"] == pytest.approx(result["diagnoses"], abs=1e-6)
    assert result["gains"]["diagnoses.map"]["interval"] == pytest.approx([0, 0], abs=1e-6)
    assert result["by_support_size"]["2"] == pytest.approx(alone["by_support_size"]["2"], abs=1e-6)


def test_a_label_without_a_case_is_counted():
    model = make_model(problem_codes=[*CODES[:-1], "unseen"])
    result = evaluate_diagnoses(model, make_examples(), support_size=1, bootstrap=0, analyses=False)
    assert (result["diagnoses"]["labels"], result["diagnoses"]["unscored_labels"]) == (LABELS, 1)
    assert "intervals" not in result


def test_scores_that_wait_on_disk_give_the_same_figures(monkeypatch):
    model, examples = make_model(), make_examples(20)
    monkeypatch.setattr("hf_dynpl.evaluation.diagnosis.BATCH_ROWS", 7)
    expected = evaluate_diagnoses(model, examples, draws=2, bootstrap=0)
    monkeypatch.setattr(score_tables, "MEMORY_BYTES", 1000)
    assert evaluate_diagnoses(model, examples, draws=2, bootstrap=0) == expected


def test_draws_depend_on_the_row_and_the_seed_alone():
    examples = make_examples()

    def drawn(codes=CODES, **options):
        cases = Cases(make_config(problem_codes=codes), examples, **options)
        return {row: [codes[label] for label in cases.support(case, 1, 2)] for case, row in enumerate(cases.rows)}

    everyone = drawn()
    assert drawn(CODES[::-1], min_codes=4, draws=2).items() < everyone.items()
    assert drawn(seed=1) != everyone
    for row, codes in enumerate(examples.columns["codes"]):
        assert set(everyone[row]) <= set(codes)
        assert len(everyone[row]) == np.clip(len(codes) - 1, 0, 2)


def test_copying_the_support_set_scores_nothing():
    cases = Cases(make_config(), make_examples(200), support_size=2)
    copies = np.stack([np.isnan(cases.cells(draw, 2)) for draw in range(5)]).astype(float)
    assert roc_auc_score(cases.labels.ravel(), copies[0].ravel()) > 0.7
    assert diagnosis_metrics(cases, list(copies)) == diagnosis_metrics(cases, np.zeros(cases.labels.shape))
    assert diagnosis_metrics(cases, list(copies))["macro_auroc"] == 0.5


def test_a_set_only_model_that_learns_to_copy_scores_at_chance():
    model, examples = make_model("set-only", pair_rank=LABELS), make_examples(600)
    model.pair_term.source.weight.data, model.pair_term.target.weight.data = torch.eye(LABELS), 100 * torch.eye(LABELS)
    assert full_passes(model, examples, [0], [[4]]).argmax() == 4
    result = evaluate_diagnoses(model, examples, support_size=2, analyses=False)
    assert result["diagnoses"]["macro_auroc"] == pytest.approx(0.5, abs=0.04)


def test_the_analyses_are_measured_against_the_baseline_on_the_same_cells():
    counts = [30, 15, 15, *[3] * 9]
    model, other, examples = make_model(problem_counts=counts), make_model("text-only"), make_examples(40)
    result = evaluate_diagnoses(model, examples, support_size=1, draws=1, baseline=(other, examples))
    cases, theirs = Cases(model.config, examples, support_size=1), full_passes(other, examples, range(40), [[]] * 40)
    assert result["baseline"]["map"] == pytest.approx(plain_map(cases.cells(0, 1), theirs))

    def gain(rows, sets):
        cells = np.where(masks(*sets), np.nan, cases.labels[rows])
        return plain_map(cells, full_passes(model, examples, rows, sets)) - plain_map(cells, theirs[rows])

    rows = np.flatnonzero(cases.labels[:, 4] & (cases.labels.sum(axis=1) > 1))
    expected = {"name": "c4", "rank": 5, "rows": len(rows), "map_gain": gain(rows, [[4]] * len(rows))}
    assert result["code_effects"]["c4"] == pytest.approx(expected, abs=1e-6)

    rows = np.flatnonzero(cases.labels[:, :3].any(axis=1) & (cases.labels.sum(axis=1) > 1))
    sets = [[next(code for code in cases.orders[row][0] if code < 3)] for row in rows]
    assert result["by_support_frequency"]["ranks 1-3, size 1"]["map_gain"] == pytest.approx(gain(rows, sets), abs=1e-6)

    ours = full_passes(model, examples, range(40), [[]] * 40)
    for name, labels in (("head", slice(0, 1)), ("middle", slice(1, 3)), ("tail", slice(3, None))):
        expected = plain_auroc(cases.labels[:, labels], ours[:, labels])
        assert result["by_support_size"]["0"][f"{name}_auroc"] == pytest.approx(expected)


def test_readmission_scores_every_cell_and_counts_wrong_copies():
    model, examples = make_model(task="readmission", **EXTRAS), make_examples(prior=True)
    model.pair_term.persistence.data[:] = torch.tensor([100.0, -100.0]).repeat(LABELS // 2)
    result, cases = evaluate_diagnoses(model, examples), Cases(model.config, examples)
    assert (result["support_size"], result["draws"], result["diagnoses"]["map_se"]) == ("all", 1, None)
    with score_diagnoses(model, cases) as scored:
        assert result["diagnoses"]["map"] == pytest.approx(plain_map(cases.labels, scored["draw 0"]))
    rows = zip(examples.columns["prior_codes"], examples.columns["codes"], strict=True)
    copied = np.array([len(set(prior) - set(codes) & set(CODES[::2])) for prior, codes in rows if prior])
    assert result["copying"]["share_of_rows"] == pytest.approx((copied > 0).mean())
    assert result["copying"]["codes_per_such_row"] == pytest.approx(copied[copied > 0].mean())


def test_a_dataset_that_cannot_be_scored_is_refused():
    with pytest.raises(ValueError, match="Lower --min-codes"):
        evaluate_diagnoses(make_model(), make_examples(), min_codes=LABELS)
    with pytest.raises(ValueError, match="no prior_codes"):
        evaluate_diagnoses(make_model(task="readmission"), make_examples())
    with pytest.raises(ValueError, match="same labels"):
        evaluate_diagnoses(make_model(), make_examples(), baseline=(make_model(problem_codes=["c1"]), make_examples()))


def test_a_code_and_its_category_cannot_give_each_other_away():
    cases = Cases(make_config(code_map={"c0": "c1 c2", "c3": "c2 x", "c4": "x y"}), make_examples())
    left_out = np.isnan(cases.cells_given([0] * 4, [[1], [0], [4], [5]]))
    assert [np.flatnonzero(row).tolist() for row in left_out] == [[0, 1], [0, 1, 2], [4], [5]]


@pytest.mark.slow
def test_two_processes_give_the_figures_of_one(cli, twins_model, twins_dataset, tmp_path):
    command = ["evaluate", twins_model, "--dataset", twins_dataset, "--split=train", "--support-size=1", "--json"]
    done = launch_pair("-m", "hf_dynpl_cli", *command, "--report", tmp_path / "page.html")
    assert done.returncode == 0, done.stderr
    found, expected = json.loads(done.stdout), json.loads(cli(*command).out)
    assert found["rows"] > BATCH_ROWS
    assert found["diagnoses"] == pytest.approx(expected["diagnoses"], abs=1e-4)
    assert found["by_support_size"]["1"] == pytest.approx(expected["by_support_size"]["1"], abs=1e-4)
    assert "Gain by support size" in (tmp_path / "page.html").read_text(encoding="utf-8")
