"""Run mypy over the manual's snippets, as a user who copies them would."""

import doctest
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Calls that the manual describes without showing them.
UNSHOWN = """
import numpy as np
import sk_agreement as ska

table = [[1, 1, 2], [2, 2, 2]]
for name in ["fleiss", "scott"]:
    ska.bootstrap_ci(name, table, random_state=np.int64(0))
names = ["accuracy", "cohen"]
ska.compare_models([1, 2], {"a": [1, 2]}, metric=names)["cohen", "a"].score
ska.agreement_report(table, metrics=names)
assert ska.alt_test(table, [1, 2], epsilon=0.1).passed
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "unshown.py").write_text(UNSHOWN, "utf-8")
    # The architecture page's snippet is about the package's insides.
    for page in {ROOT / "README.md", *ROOT.glob("docs/*.md")} - {
        ROOT / "docs/architecture.md"
    }:
        blocks = re.findall(
            r"^```pycon\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
        )
        examples = doctest.DocTestParser().get_examples("\n".join(blocks))
        script = Path(folder, f"page_{page.stem.replace('-', '_')}.py")
        script.write_text("".join(each.source for each in examples), "utf-8")
    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    options.append("--disable-error-code=var-annotated")  # Snippets annotate nothing.
    command = [sys.executable, "-m", "mypy", *options, folder]
    sys.exit(subprocess.run(command, cwd=ROOT, check=False).returncode)
