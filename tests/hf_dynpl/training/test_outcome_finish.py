"""Fitting the outcome layer again on finished scores."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from hf_dynpl.training.outcome_finish import _elastic_net, refit_outcome

TRUTH = np.r_[1.0, -1.0, 0.8, np.zeros(57)]


def split(rows, seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(rows, len(TRUTH)))
    return scores, (rng.random(rows) < expit(scores @ TRUTH - 2)).astype(float)


def test_the_fit_is_scikit_learns_elastic_net():
    scores, labels = split(500, 0)
    theirs = LogisticRegression(C=1 / 20, l1_ratio=0.5, solver="saga", tol=1e-6, random_state=0).fit(scores, labels)
    ours = _elastic_net(scores, labels, 10, 10, np.zeros(len(TRUTH) + 1))
    assert ours == pytest.approx(np.r_[theirs.coef_[0], theirs.intercept_], abs=0.02)


def test_a_few_large_causes_stand_out_whatever_training_left():
    weights = refit_outcome(split(600, 0), split(300, 1), np.random.default_rng(2).normal(size=61))[:-1]
    assert (weights[:3] * TRUTH[:3] > 0).all() and np.abs(weights[:3]).min() > 2 * np.abs(weights[3:]).max()


def test_trained_weights_that_validate_best_stay():
    trained = np.r_[TRUTH, -2]
    assert refit_outcome(split(100, 0), split(5000, 1), trained) == pytest.approx(trained, abs=1e-3)
