"""Ranks on other hosts, started by ipyparallel's launchers.

Their processes are out of our reach. A nanny, which is ipyparallel's process beside each engine,
reports the engine's death to the controller, and kills it on request.
"""

import logging
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpikit.cluster import cleanup, mpi
from mpikit.cluster.launch import ENGINE_PROGRAM, IDENTIFY, SILENT_LOGGER, Launch
from mpikit.errors import ClusterError

if TYPE_CHECKING:
    from mpikit.cluster.clients import KernelClient

_log = logging.getLogger(__name__)

_SLURM_SCRIPT = """#!/bin/sh
#SBATCH --job-name=mpikit
#SBATCH --export=ALL
#SBATCH --ntasks={n}
{srun} {program_and_args}
"""
_SECONDS_BETWEEN_SQUEUES = 2  # the scheduler serves everybody, so it is asked seldom


class RemoteLaunch(Launch):
    """What is the same for all ranks on other hosts."""

    # How the scheduler knows the batch job, once one is submitted.
    _job_id: str
    _cluster_options: list[str]  # such as ["-M", "north"], at a Slurm site with several clusters

    def dead_ranks(self, n: int) -> list[int]:
        """Return the ranks that the controller no longer lists."""
        return self._unregistered_ranks(n)

    def malfunction(self) -> str | None:
        """Call each rank as well: their job may have ended too recently for heartbeats to tell."""
        if problem := super().malfunction():
            return problem
        calls = [self._client.call(name, IDENTIFY) for name in self.names]
        self.wait_briefly(
            "the idle ranks to answer", lambda: all(call.done() for call in calls), seconds=5
        )
        for rank, call in enumerate(calls):
            if not call.done() or isinstance(call.result(), Exception):
                return f"rank {rank} does not answer"
        return None

    def _send_job(self, n: int, folder: Path, client: "KernelClient") -> list[Any]:
        run = "mpikit.record.flushing.run"
        return [client.call(self.names[rank], run, str(folder), rank) for rank in range(n)]

    def _kill_ranks(self) -> None:
        if self.library:  # they have started
            for name in self.names:
                self._client.kill_engine(name)
            self.wait_briefly(
                "the nannies to kill the ranks",
                lambda: len(self.dead_ranks(self.size)) == self.size,
                seconds=3,
            )
        _log.debug("waiting for their launcher or batch job to be ended")
        self._end_launcher()

    def _engine_ids(self) -> set[int]:
        engines = self.services.engines()
        return {engine_id for engine_id, name in engines.items() if name in self.names}

    def _start_with(self, launcher_class: Any, **options: Any) -> None:
        """Make a launcher of this class, and start it."""
        from ipyparallel.cluster.launcher import BatchSystemLauncher

        self._connect()
        arguments = self._engine_arguments(self._reserve_engine_ids(), nanny=True)
        launcher = launcher_class(
            engine_cmd=[*ENGINE_PROGRAM, *arguments],
            **self._launcher_options(),
            **options,
        )
        self._launcher = launcher
        launcher.environment = {**self.services.environment(), **launcher.environment}
        if isinstance(launcher, BatchSystemLauncher):
            self._submit_batch_job()
        else:
            self._start_launcher_process()

    def _reserve_engine_ids(self) -> int:
        """Return the first of `size` ids that no engine has had.

        If an id were used again, a nanny that is slow to die would unregister the new engine.
        """
        after_listed = max(self.services.engines(), default=-1) + 1
        first_id = max(self.services.next_engine_id, after_listed)
        self.services.next_engine_id = first_id + self.size
        return first_id

    def _submit_batch_job(self) -> None:
        """Do what the launcher's `start` does, but keep the words of a refusal for the learner."""
        launcher = self._launcher
        launcher.write_batch_script(self.size)
        _log.debug("waiting for the scheduler to accept: %s", shlex.join(launcher.args))
        reply = self._ask_scheduler(launcher.args)
        if reply.returncode:
            raise ClusterError(f"{launcher.args[0]} refused the job:\n{reply.stderr.strip()}")
        self._job_id = launcher.parse_job_id(reply.stdout)
        # Slurm names the cluster where there are several: "7;north" with --parsable.
        cluster = re.search(rf"\b{re.escape(self._job_id)}(?:;| on cluster )(\S+)", reply.stdout)
        self._cluster_options = ["-M", cluster[1]] if cluster else []
        cancel = [*launcher.delete_command, *self._cluster_options, self._job_id]
        cleanup.register_command(self.services.folder, cancel)
        _log.debug("job %s is in the scheduler's queue", self._job_id)

    def _ask_scheduler(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        """Run one of the scheduler's commands, outside any job in which the kernel runs."""
        environment = self._launcher.get_env()
        for name in mpi.outer_job_variables():
            environment.pop(name, None)
        return subprocess.run(
            command,
            env=environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=self._start_seconds,
            start_new_session=True,  # out of reach of the kernel's interrupts
        )


class SlurmLaunch(RemoteLaunch):
    """Ranks in a Slurm job of their own."""

    _last_squeue = 0.0  # on the monotonic clock

    def _start_launcher(self) -> None:
        from ipyparallel.cluster.launcher import SlurmEngineSetLauncher

        if not shutil.which("sbatch", path=mpi.search_path()):
            raise ClusterError(
                "MPIKIT_CLUSTER is slurm, but there is no sbatch on PATH.\n"
                "Start Jupyter on a host that can submit jobs, or unset MPIKIT_CLUSTER."
            )
        settings = self.services.settings
        self._launcher_name = settings.mpiexec or "srun"
        options = shlex.split(settings.slurm_options)
        self._start_with(
            SlurmEngineSetLauncher,
            batch_template=_SLURM_SCRIPT,
            namespace={"srun": self._launcher_name},
            submit_command=["sbatch", "--parsable", *options, f"--output={self._output_file}"],
        )

    def _start_has_failed(self) -> bool:
        """Whether the job has left Slurm's queue."""
        if not self._launcher or time.monotonic() - self._last_squeue < _SECONDS_BETWEEN_SQUEUES:
            return False
        self._last_squeue = time.monotonic()
        reply = self._ask_scheduler(
            ["squeue", *self._cluster_options, "--noheader", "--format=%i", "--jobs", self._job_id]
        )
        if reply.returncode:
            return "Invalid job id" in reply.stderr
        return self._job_id not in reply.stdout.split()  # -M may add a line for the cluster


class ProfileLaunch(RemoteLaunch):
    """Engines of our own on a running ipyparallel cluster, started as that cluster's are."""

    def _start_launcher(self) -> None:
        from ipyparallel.cluster.launcher import BatchSystemLauncher, MPIEngineSetLauncher

        cluster = _running_cluster(self.services.settings.cluster)
        launcher_class = cluster.engine_launcher_class
        self._launcher_name = launcher_class.__name__
        if not issubclass(launcher_class, (BatchSystemLauncher, MPIEngineSetLauncher)):
            raise ClusterError(
                f"That cluster starts engines with {self._launcher_name}, which makes no MPI job.\n"
                "Start it with --engines=mpi, or with a batch system's launcher."
            )
        self._start_with(launcher_class, config=cluster.config)


def client_file(setting: str) -> Path:
    """Find the file with which clients reach the cluster that MPIKIT_CLUSTER names."""
    return Path(_running_cluster(setting).controller.connection_files["client"])


def _running_cluster(setting: str) -> Any:
    """Return the ipyparallel Cluster that `profile:NAME` or `profile:FOLDER` names."""
    from ipyparallel import Cluster
    from IPython.paths import get_ipython_dir

    name = setting.removeprefix("profile:")
    folder = Path(name).expanduser() if "/" in name else Path(get_ipython_dir(), f"profile_{name}")
    file = folder / "security" / "cluster-.json"
    if file.exists():
        cluster = Cluster.from_file(str(file), profile_dir=str(folder), log=SILENT_LOGGER)
        if cluster.controller:
            return cluster
    option = shlex.quote(f"--profile-dir={folder}")
    raise ClusterError(
        f"MPIKIT_CLUSTER is {setting}, but no cluster is running there.\n"
        f"Start one with:  ipcluster start {option} --engines=mpi -n 1 --daemonize"
    )
