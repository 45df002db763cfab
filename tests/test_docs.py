"""The manual, the docstrings and the examples."""

import doctest
import inspect
import io
import re
import runpy
import sys
from contextlib import redirect_stdout
from typing import get_type_hints
from unittest import mock

import pytest
import sklearn

import sk_agreement as ska
from sk_agreement._tasks import registry
from tests.support import ROOT, SHARED, needs_shared, shared_reference

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Each example, and something that it prints.
EXAMPLES = {
    "count_on_a_cluster.py": "200000",
    "diagnose_a_crowd.py": "confused_with",
    "judges_against_annotators.py": "Alt-test passed",
    "models_in_a_long_frame.py": "Agreement (nominal, ordinal, interval)",
    "monitor_a_stream.py": "ALERT",
    "plan_a_study.py": "at least moderate (Cohen's kappa 0.70",
    "reliability_study.py": "95% limits of agreement",
    "report.py": "ci_lower",
    "tune_against_annotators.py": "Best",
}
MADE_FOR_USERS = (
    ska.AgreementTable,
    ska.ModelComparison,
    ska.IccReport,
    ska.AgreementScorer,
)


def printed_by(name, *arguments):
    path = str(ROOT / "examples" / name)
    with (
        mock.patch.object(sys, "argv", [path, *map(str, arguments)]),
        sklearn.config_context(),
        redirect_stdout(io.StringIO()) as output,
    ):
        runpy.run_path(path, run_name="__main__")
    return output.getvalue()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_COEFFICIENTS", dict(registry._COEFFICIENTS))
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    assert {language for language, _ in blocks} <= {"pycon", "sh"}
    assert not re.search(r".\n```\w", page.read_text("utf-8")), (
        "no blank line before it"
    )
    session = "\n".join(code for language, code in blocks if language == "pycon")
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    with sklearn.config_context():
        result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
            test
        )
    assert not result.failed


@pytest.mark.parametrize("name", ska.__all__)
def test_public_names_are_documented(name):
    assert f"::: sk_agreement.{name}\n" in (ROOT / "docs/reference.md").read_text(
        "utf-8"
    )
    thing = getattr(ska, name)
    guide = re.search(r'Read more in "(.+)" \(docs/(.+)\)', thing.__doc__)
    assert (ROOT / "docs" / guide[2]).read_text("utf-8").startswith(f"# {guide[1]}\n")
    see_also = re.search(r"See Also\n-+\n((?:.+\n)+)", inspect.getdoc(thing))[1]
    assert set(re.findall(r"^\w+", see_also, re.M)) <= set(ska.__all__)
    # scikit-learn writes the set_*_request methods of an estimator.
    own = [
        getattr(thing, key)
        for key in vars(thing)
        if not re.match("_|set_(fit|score)_", key)
    ]
    for each in [thing, *filter(inspect.isroutine, own)]:
        text = inspect.getdoc(each)
        assert "Examples\n--------\n" in text
        for parameter in inspect.signature(each).parameters.keys() - {"self"}:
            if each not in MADE_FOR_USERS and not parameter.startswith("_"):
                assert re.search(
                    rf"^(\w+, |\*)*{parameter}\b(, \w+)*( :|$)", text, re.M
                ), parameter


def test_every_example_is_run_and_listed():
    assert {path.name for path in ROOT.glob("examples/*.py")} == EXAMPLES.keys()
    assert all(
        f"`{name}`" in (ROOT / "docs/index.md").read_text("utf-8") for name in EXAMPLES
    )


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, tmp_path):
    draws = name.startswith(("diagnose", "judges", "reliability"))
    assert EXAMPLES[name] in printed_by(name, *[tmp_path] * draws)
    assert len(list(tmp_path.glob("*.png"))) == draws


def printed_alpha(*arguments):
    return re.search(
        r"^krippendorff +(\S+)", printed_by("report.py", *arguments), re.M
    )[1]


def test_the_main_example_reads_a_file_from_a_spreadsheet(tmp_path):
    pairs = [(1, 2), (2, 2), (3, "4.0"), (4, 4), (1, 1), (3, "")]
    rows = [
        f"{at},{rater},{x}"
        for at, pair in enumerate(pairs)
        for rater, x in zip("AB", pair, strict=True)
    ]
    path = tmp_path / "ratings.csv"
    path.write_bytes(
        "\r\n".join(["item,rater,rating", *rows, ",,"]).encode("utf-8-sig")
    )
    assert printed_alpha(path, "ordinal") == f"{72 / 85:.3f}"
    for separator in ";\t":
        path.write_text("\n".join(["item,rater,rating", *rows]).replace(",", separator))
        assert printed_alpha(path, "ordinal") == f"{72 / 85:.3f}"


@needs_shared
@pytest.mark.parametrize("dataset", ["cebab_aspects", "summeval", "convabuse", "dogs"])
def test_the_main_example_on_published_annotations(dataset):
    reference = shared_reference(dataset)
    alpha = reference["krippendorff_alpha"][reference["level"]]
    assert (
        printed_alpha(SHARED / "data" / f"{dataset}.csv", reference["level"])
        == f"{alpha:.3f}"
    )


FUNCTIONS = [getattr(ska, name) for name in ska.__all__ if name.islower()]


@pytest.mark.parametrize(
    "parameter",
    [
        "y1",
        "sample_weight",
        "confidence_level",
        "n_resamples",
        "progress",
        "weights",
        "replace_undefined_by",
    ],
)
def test_shared_paragraphs_are_alike(parameter):
    pattern = rf"^{parameter} : .*\n(?:    .*\n)+"
    # Its shuffles are not resamples, and have a default of their own.
    apart = ska.permutation_test if parameter == "n_resamples" else None
    found = [
        re.search(pattern, inspect.getdoc(f), re.M) for f in FUNCTIONS if f is not apart
    ]
    assert len({match[0] for match in found if match}) == 1


def test_docstrings_are_literal_and_parameters_typed():
    for path in ROOT.glob("sk_agreement/**/*.py"):
        assert not re.search(r"^ +{\w+}$|__doc__", path.read_text("utf-8"), re.M), path
    for function in FUNCTIONS:
        for parameter in inspect.signature(function).parameters.values():
            assert parameter.annotation not in ("Any", parameter.empty), parameter
        # help() then shows the short aliases, which still resolve.
        assert "sk_agreement._" not in str(inspect.signature(function))
        assert get_type_hints(function)


def test_the_architecture_page_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = re.findall(r"`(_[\w/]+\.py)`", page)
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "sk_agreement" / path).exists()] == []
