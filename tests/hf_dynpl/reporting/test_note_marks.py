import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_dynpl.reporting.note_marks import Span, marked_blocks, quotations

LIST = "hypertension, diabetes mellitus, coronary disease"


@given(st.data(), st.text("ab \r\n.\U0001f600", min_size=1, max_size=40), st.sampled_from([1, 300]))
def test_pieces_make_up_the_note_and_each_span(data, line, lines):
    text = line * lines
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = [Span(*pair, number, 0) for number, pair in enumerate(data.draw(st.lists(edges, max_size=5)))]
    pieces = [piece for block in marked_blocks(text, spans) for piece in block]
    assert "".join(piece.text for piece in pieces) == text
    for span in spans:
        assert "".join(piece.text for piece in pieces if span in piece.spans) == text[span.start : span.end]


@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("Negative for C. diff", "Negative for C. "),
        ("Loose stools. Poss. diff", "Poss. "),
        ("Ruled out: \r\n\r\ndiff", "Ruled out: ↵ "),
        ("Ruled out:\n1. diff", "Ruled out: ↵ 1. "),
        ("no fever\ndiff", "no fever ↵ "),
        ("Pulse 88. diff", ""),
        (f"Stable. No history of {LIST} or diff", f"No history of {LIST} or "),
        (f"Her mother had {LIST} and diff", f"Her mother had {LIST} and "),
        (f"Admitted with {LIST} and diff", "…diabetes mellitus, coronary disease and "),
        ("No fever\r\n\r\ndiff", ""),
    ],
)
def test_a_quotation_keeps_what_may_deny_its_phrase(text, before):
    (quotation,) = quotations(text, [(len(text) - 4, len(text))])
    assert quotation.parts == [before, "diff", ""]


@pytest.mark.parametrize("after", ["? No.", " of the right lower lobe, as first suspected, was ruled out."])
def test_a_quotation_keeps_a_denial_that_follows_its_phrase(after):
    (quotation,) = quotations(f"Pneumonia{after} Home today.", [(0, 9)])
    assert quotation.parts == ["", "Pneumonia", after]
