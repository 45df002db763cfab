"""Make the API page from numpydoc docstrings, which are written for help()."""

import re
from pathlib import Path

import griffe

PACKAGE = "sk_agreement"
GUIDE = re.compile(r'Read more in "(.+)" \(docs/(.+)\)')
ENTRY = re.compile(r"^([\w, *]+?) : (.+)$", re.MULTILINE)


def link(name):
    return f"[`{name}`][{PACKAGE}.{name}]"


def render(docstring):
    docstring.value = GUIDE.sub(r"Read more in [\1](\2)", docstring.value)
    types = {
        name.strip(): text
        for names, text in ENTRY.findall(docstring.value)
        for name in names.split(",")
    }
    for section in docstring.parsed:
        if isinstance(section, griffe.DocstringSectionAdmonition):
            section.value.description = ENTRY.sub(
                lambda entry: f"- {link(entry[1])}: {entry[2]}",
                section.value.description,
            )
        elif section.kind.value in ("parameters", "attributes"):
            # As written: Griffe would take "array-like" for a subtraction.
            for entry in section.value:
                text = types.get(entry.name.partition(",")[0], "")
                entry.annotation = text.removesuffix(", optional") or None
                # And it would take the first of several choices for the default.
                if text.startswith("{") and section.kind.value == "parameters":
                    entry.value = docstring.parent.parameters[entry.name].default


def summary(package):
    """A table of the page's names, under its headings, with their first lines."""
    page = Path(__file__).with_name("reference.md").read_text("utf-8")
    rows = ["| Name | Summary |", "|---|---|"]
    for heading, name in re.findall(rf"^## (.+)|^::: {PACKAGE}\.(\w+)", page, re.M):
        if heading:
            rows.append(f"| **{heading}** | |")
        else:
            rows.append(f"| {link(name)} | {package[name].docstring.lines[0]} |")
    return "\n".join(rows)


class ApiPage(griffe.Extension):
    def on_package(self, *, pkg, **_):
        for name in pkg.exports:
            public = pkg[name]
            for each in [public, *public.members.values()]:
                if each.docstring:
                    render(each.docstring)
        pkg.docstring.value = summary(pkg)
