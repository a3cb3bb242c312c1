from hf_dynpl.training.progress import Progress


def test_an_epoch_behind_the_shut_gate_is_never_the_best():
    progress = Progress(gate_open=False)
    assert not progress.update(0.99, extractor_is_good=False)
    assert not progress.update(0.99, extractor_is_good=True)
    assert progress.gate_open
    assert progress.update(0.6, extractor_is_good=True)
    assert (progress.best_score, progress.stale_validations) == (0.6, 0)


def test_shutting_the_gate_resets_patience():
    progress, stale = Progress(), []
    for score, good in [(0.8, True), (0.7, True), (0.7, True), (0.7, False), (0.7, True)]:
        progress.update(score, good)
        stale.append(progress.stale_validations)
    assert stale == [0, 1, 2, 0, 1]
