"""Tables for papers."""

import unicodedata

import numpy as np
import pytest

import sk_agreement as ska
from tests.support import simulate

AWKWARD = ["a_1", "50%", "x\\y", "p|q", "<b>", "[1]"]


@pytest.fixture
def board(rng):
    table = simulate(rng, 80, 7)
    models = dict(zip(AWKWARD, table[:, 1:].T, strict=True))
    return ska.compare_models(
        table[:, 0], models, by=np.repeat(["one", "two"], 40), n_resamples=100
    )


def test_cells_hold_a_score_with_its_interval(board):
    row = board["two", "50%"]
    cell = "{score:.3f} [{ci_lower:.3f}, {ci_upper:.3f}]".format(**row)
    frame = board.to_dataframe(formatted=True, index="model", columns="group", digits=3)
    assert list(frame.columns) == ["Model", "one", "two"]
    assert frame["Model"].tolist() == AWKWARD
    assert frame["two"][1] == cell
    assert board.to_dataframe(index="model")["two"][1] == row["score"]
    assert cell in board.to_latex(digits=3)
    assert cell in board.to_markdown(digits=3)


def test_names_stay_text_in_latex(board):
    lines = board.to_latex(index="model").splitlines()
    names = [line.split(" & ")[0].strip() for line in lines[4:10]]
    assert names == [
        r"a\_1",
        r"50\%",
        r"x\textbackslash{}y",
        r"p\textbar{}q",
        r"\ensuremath{<}b\ensuremath{>}",
        "{[}1]",
    ]


def test_names_stay_text_in_markdown(board):
    lines = board.to_markdown(index="model").splitlines()
    names = [line.split(" | ")[0][2:].strip() for line in lines[2:]]
    assert names == [r"a\_1", "50%", r"x\\y", r"p\|q", "&lt;b&gt;", r"\[1\]"]


def test_coefficients_are_named_in_full(rng):
    report = ska.agreement_report(
        simulate(rng, 30, 2),
        metrics=["kendall", "cohen", "icc"],
        weights="linear",
        level="interval",
    )
    names = report.to_dataframe(formatted=True)["Metric"].tolist()
    assert names == ["Kendall's W", "Cohen's kappa (linear weights)", "ICC(A,1)"]


def test_only_keys_can_be_pivoted(board):
    with pytest.raises(ValueError, match="key columns, of 'group', 'model'"):
        board.to_latex(index="score")


def board_of(*names):
    truth = [0, 1] * 5
    return ska.compare_models(truth, dict.fromkeys(names, truth), method=None)


@pytest.mark.parametrize("name", ["GPT\u00a04", "山田\u3000太郎", "a\u200cb"])
def test_spaces_and_joiners_stay_text(name):
    table = board_of(name, "line\nbreak")
    for text in (table.to_markdown(), table._repr_html_(), repr(table)):
        assert name in text
        assert "line\nbreak" not in text


def test_latex_sets_every_greek_letter_as_maths():
    letters = [x for x in map(chr, range(0x391, 0x3CA)) if unicodedata.name(x, "")]
    plain = [x for x in letters if "WITH" not in unicodedata.name(x)]
    latex = board_of("".join(plain), "ε-greedy").to_latex()
    assert latex.isascii()
    assert r"\ensuremath{\varepsilon}-greedy" in latex
