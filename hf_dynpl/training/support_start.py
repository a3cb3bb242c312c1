"""Where a support-set model's weights start. With few cases a label, the start decides much of the end."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.support_collation import label_positions
from hf_dynpl.models.support_layers import PairTerm

# The states (phrases, width) that an encoder gives some phrases.
Reader = Callable[[Sequence[str]], torch.Tensor]

# A rarer code's companions would spell out a few patients' records, so it starts with none.
PAIR_CASES, MOST_PAIRED_LABELS = 10, 2048
# Cases added to both sides of each ratio, and the share of a pair's log ratio that the note is not expected to tell.
PAIR_SMOOTHING, PAIR_WEIGHT = 2, 0.55
READOUT_SCALE, STATE_LENGTH, MOST_MEMBERS = 0.3, 11, 12


def _directions(states: torch.Tensor) -> torch.Tensor:
    """Unit vectors, without what all the states have in common."""
    return F.normalize(states - states.mean(dim=0))


def _member_directions(read: Reader, members: Sequence[Mapping[str, int]]) -> torch.Tensor | float:
    """For each label, the direction of its commonest codes' titles. "Other lung disease" says little by itself."""
    common = [Counter(titles).most_common(MOST_MEMBERS) for titles in members]
    entries = [(label, title, cases) for label, titles in enumerate(common) for title, cases in titles]
    if not entries:
        return 0.0
    labels, titles, cases = zip(*entries, strict=True)
    weighted = _directions(read(titles)) * torch.tensor(cases).sqrt()[:, None]
    return F.normalize(weighted.new_zeros(len(members), weighted.shape[1]).index_add(0, torch.tensor(labels), weighted))


@torch.no_grad()
def start_from_names(
    model: SupportSetModel, read: Reader, descriptions: Sequence[str], members: Sequence[Mapping[str, int]]
) -> None:
    """A label that was seen once can still be found by its name, and a semantic code is its description.

    `members` has, for each label, the titles of the finer codes that it covers, with their training cases.
    """
    if model.label_attention is not None:
        states = read(model.config.problem_names)
        names = F.normalize(_directions(states) + _member_directions(read, members))
        model.label_attention.queries.copy_(names)
        model.label_attention.readouts.copy_(READOUT_SCALE * names)
        if model.config.state_scale is None:
            # Encoders' states differ severalfold in length, and one start and one rate must suit them all.
            model.config.state_scale = 2.0 ** round(math.log2(STATE_LENGTH / states.norm(dim=1).mean().item()))
    codes = model.set_embeddings
    if codes is not None and codes.descriptions is not None and codes.projection is not None:
        codes.descriptions.copy_(_directions(read(descriptions)))
        torch.nn.init.eye_(codes.projection.weight)
        codes.codes.weight.zero_()


@torch.no_grad()
def start_from_counts(model: SupportSetModel, train: Examples) -> None:
    """Each label starts at its base rate, and each pair of codes at how much more often than chance they meet."""
    config = model.config
    model.label_bias.copy_((torch.tensor(config.problem_counts) / (len(train) + 1)).logit())
    model.classifier.weight.zero_()
    if model.pair_term is None:
        return
    indices = config.label_indices()

    def incidence(column: str) -> sparse.csr_array:
        rows = [label_positions(codes, indices) for codes in train.columns[column]]
        starts, labels = np.cumsum([0, *map(len, rows)]), np.array([i for row in rows for i in row], dtype=int)
        return sparse.csr_array((np.ones(len(labels)), labels, starts), (len(rows), len(config.problem_codes)))

    own = incidence("codes")
    _start_pairs(model.pair_term, own if config.task == "diagnosis" else incidence("prior_codes"), own)


def _start_pairs(term: PairTerm, given: sparse.csr_array, own: sparse.csr_array) -> None:
    term.target.weight.zero_()
    counts = np.minimum(given.sum(axis=0), own.sum(axis=0))
    paired = np.argsort(-counts, kind="stable")[: min((counts >= PAIR_CASES).sum(), MOST_PAIRED_LABELS)]
    if not len(paired):
        return
    given, own = given[:, paired], own[:, paired]
    chance = np.outer(given.sum(axis=0), own.sum(axis=0)) / own.shape[0]
    ratios = torch.from_numpy(((given.T @ own).toarray() + PAIR_SMOOTHING) / (chance + PAIR_SMOOTHING)).float().log()
    if term.persistence is not None:
        term.persistence[paired] = ratios.diagonal()
    ratios = PAIR_WEIGHT * ratios.fill_diagonal_(0)
    basis = torch.linalg.svd(ratios).U[:, : term.source.out_features]
    term.source.weight[: basis.shape[1]] = 0
    term.source.weight[: basis.shape[1], paired] = basis.T
    term.target.weight[paired, : basis.shape[1]] = ratios.T @ basis
