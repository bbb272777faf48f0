"""A name that has gone from a library, or a controller with no key, stops the start in words."""

import tomllib
from pathlib import Path

import ipyparallel
import mpi4py
import pytest
import yaml
from machine import mpikit_command

# Every process of the cluster runs `code` in `module`, just after it imports that.
SITECUSTOMIZE = """
import importlib.util, sys

class Damage:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            spec = importlib.util.find_spec(name)
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), exec({code!r}, vars(module)))
            return spec

sys.meta_path.insert(0, Damage())
"""
IPYPARALLEL = f"ipyparallel {ipyparallel.__version__} has no"


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("module", "code", "words"),
    [
        (
            "mpi4py.MPI",
            "import gc; del gc.get_referents(vars(Comm))[0]['Issend']",
            f"mpi4py {mpi4py.__version__} has no Comm.Issend",
        ),
        (
            "ipyparallel.client.client",
            "del Client._handle_stranded_msgs",
            f"{IPYPARALLEL} Client._handle_stranded_msgs",
        ),
        (
            "ipyparallel.controller.task_scheduler",
            "del TaskScheduler._register_engine",
            f"{IPYPARALLEL} TaskScheduler._register_engine",
        ),
        (
            "ipyparallel.controller.app",
            "IPController.enable_curve.config = IPController.enable_curve.metadata['config'] = 0",
            "The cluster's controller started without a CurveZMQ key",
        ),
    ],
    ids=["wrapped", "client", "controller", "key"],
)
def test_the_start_fails_and_names_what_is_missing(tmp_path, module, code, words):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE.format(module=module, code=code))
    (tmp_path / "job.py").write_text("pass")
    reply = mpikit_command("run", tmp_path / "job.py", "-n", 1, PYTHONPATH=tmp_path, MPIKIT_RANKS=1)
    assert reply.returncode == 2
    assert words in reply.stderr
    assert "Traceback" not in reply.stderr


@pytest.mark.parametrize(
    "name", ["environment.yml", "binder/environment.yml", ".ci/environment-openmpi.yml"]
)
def test_a_conda_environment_has_the_limits_of_pyproject(name):
    """Otherwise pip would replace conda's package with its own."""
    top = Path(__file__).parents[1]
    needed = tomllib.loads((top / "pyproject.toml").read_text())["project"]["dependencies"]
    limited = {each for each in needed if each.startswith(("ipykernel", "ipyparallel", "mpi4py"))}
    listed = yaml.safe_load((top / name).read_text())["dependencies"]
    assert len(limited) == 3
    assert [each for each in limited if each not in listed] == []
