import pytest

from browser import harness


@pytest.fixture(scope="package")
def chromium():
    with harness.chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def lab(chromium, tmp_path_factory):
    """One server for all browser tests. Start each module with `lab.new` or `lab.open`."""
    with harness.jupyterlab(chromium, tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(autouse=True)
def no_script_errors(request):
    """Fail a test in JupyterLab during which one of mpikit's scripts raised an error."""
    errors = request.getfixturevalue("lab").errors if "lab" in request.fixturenames else []
    yield
    raised = errors.copy()
    errors.clear()
    assert raised == []
