"""The commands' tables."""

from hf_dynpl_cli.display import differential_table, plain_console, print_metrics


def test_a_datasets_names_do_not_drive_the_terminal(capsys):
    name = "a\x1b[2J\x9b\u202eb"
    figures = {"auroc": 0.5}
    print_metrics({"outcomes": {name: figures}, "subgroups": {name: figures}, "code_effects": {name: {"name": name}}})
    shown = capsys.readouterr().out
    assert shown.count("a [2J b") == 4
    assert all(line.isprintable() for line in shown.split("\n"))


def test_no_probability_is_rounded_to_certainty(capsys):
    diagnoses = [{"name": "a", "probability": 0.999}, {"name": "b", "probability": 0.0001}]
    plain_console().print(differential_table(diagnoses))
    shown = capsys.readouterr().out
    assert ">99%" in shown and "<0.1%" in shown
