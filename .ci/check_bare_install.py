"""Without the optional packages, asking for them says what to install."""

from importlib import resources

import sk_agreement as ska

assert "site-packages" in ska.__file__
assert resources.files(ska).joinpath("py.typed").is_file()

report = ska.agreement_report([0, 1, 1], [0, 1, 0])
requests = {
    "pandas": report.to_dataframe,
    "matplotlib": lambda: ska.AgreementDisplay.from_table(report),
}
for package, request in requests.items():
    message = ""
    try:
        request()
    except ImportError as error:
        message = str(error)
    assert f"pip install {package}" in message, f"{package}: {message or 'is present'}"
