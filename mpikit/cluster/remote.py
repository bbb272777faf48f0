"""Ranks on other hosts, through ipyparallel's launchers. Its nannies watch and kill them."""

import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from mpikit.cluster import cleanup, mpi, processes
from mpikit.cluster.launch import QUIET, Launch
from mpikit.errors import ClusterError

_SLURM_SCRIPT = """#!/bin/sh
#SBATCH --job-name=mpikit
#SBATCH --export=ALL
#SBATCH --ntasks={n}
{srun} {program_and_args}
"""


class RemoteLaunch(Launch):
    _job_arguments: list[str]  # of a batch job, once it is submitted

    def dead(self, n: int) -> list[int]:
        living = set(self.base.engines().values())
        return [rank for rank in range(n) if self.names[rank] not in living]

    def clean(self) -> bool:
        """A job may have reached its time limit more recently than heartbeats can tell."""
        if not super().clean():
            return False
        calls = [self.connection.call(name, "identify") for name in self.names]
        self.wait_briefly(lambda: all(call.done() for call in calls), seconds=5)
        return all(call.done() and not isinstance(call.result(), Exception) for call in calls)

    def submit(self, n: int, folder: Path) -> None:
        self.used = True
        self.calls = [
            self.connection.call(name, "run", str(folder), rank, module="flushing")
            for rank, name in enumerate(self.names[:n])
        ]

    def kill(self) -> None:
        self.used = True
        if self.library:  # they have started
            for name in self.names:
                self.connection.kill(name)
            self.wait_briefly(lambda: len(self.dead(self.size)) == self.size, seconds=3)
        cleanup.carry_out(self.base.folder)

    def _ids_to_free(self) -> set[int]:
        return {i for i, name in self.base.engines().items() if name in self.names}

    def _start(self, launcher_class: Any, **options: Any) -> None:
        # New ids for each launch: a nanny that is slow to die would unregister its successor.
        self._connect()
        first_id = max([self.base.engines_launched - 1, *self.base.engines()]) + 1
        self.base.engines_launched = first_id + self.size
        program = [sys.executable, "-P", "-m", "mpikit.record.engine"]
        self._launcher = launcher = launcher_class(
            engine_cmd=[*program, *self._engine_arguments(first_id, nanny=True)],
            **self._launcher_options(),
            **options,
        )
        launcher.environment = {**self.base.environment(), **launcher.environment}
        if hasattr(launcher, "submit_command"):
            self._submit_batch_job()
        else:
            launcher.start(self.size)
            cleanup.kill_process(self.base.folder, launcher.process)

    def _submit_batch_job(self) -> None:
        """As the launcher's `start` does, but keeping a refusal's words for the learner."""
        launcher = self._launcher
        launcher.write_batch_script(self.size)
        reply = self._command_reply(launcher.args)
        if reply.returncode:
            raise ClusterError(f"{launcher.args[0]} refused the job:\n{reply.stderr.strip()}")
        self._job_arguments = self._parse_receipt(reply.stdout)
        cleanup.run_command(self.base.folder, [*launcher.delete_command, *self._job_arguments])

    def _parse_receipt(self, receipt: str) -> list[str]:
        """The arguments that name a job to the scheduler, from what submitting it printed."""
        job = self._launcher.parse_job_id(receipt)
        # Slurm names the cluster where there are several: "7;north" with --parsable.
        cluster = re.search(rf"\b{re.escape(job)}(?:;| on cluster )(\S+)", receipt)
        return ["-M", cluster[1], job] if cluster else [job]

    def _command_reply(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        environment = self._launcher.get_env()
        for name in mpi.outer_job_variables():
            environment.pop(name, None)
        return subprocess.run(
            command,
            env=environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=self._patience,
            start_new_session=True,  # out of reach of the kernel's interrupts
        )

    def _stopped(self) -> bool:
        process = getattr(self._launcher, "process", None)
        return process is not None and not processes.alive(process)


class SlurmLaunch(RemoteLaunch):
    """A Slurm job for each launch."""

    _asked = 0.0

    def _launch(self) -> None:
        from ipyparallel.cluster.launcher import SlurmEngineSetLauncher

        if not shutil.which("sbatch", path=mpi.search_path()):
            raise ClusterError(
                "MPIKIT_CLUSTER is slurm, but there is no sbatch on PATH.\n"
                "Start Jupyter on a host that can submit jobs, or unset MPIKIT_CLUSTER."
            )
        settings = self.base.settings
        self._command = settings.mpiexec or "srun"
        output = f"--output={self.folder / 'ranks.log'}"
        self._start(
            SlurmEngineSetLauncher,
            batch_template=_SLURM_SCRIPT,
            namespace={"srun": self._command},
            submit_command=["sbatch", "--parsable", *shlex.split(settings.slurm_options), output],
        )

    def _stopped(self) -> bool:
        """Asks the scheduler seldom: it serves everybody."""
        if not self._launcher or time.monotonic() - self._asked < 2:
            return False
        self._asked = time.monotonic()
        *cluster, job = self._job_arguments
        ask = ["squeue", *cluster, "--noheader", "--format=%i", "--jobs", job]
        reply = self._command_reply(ask)
        if reply.returncode:
            return "Invalid job id" in reply.stderr
        return job not in reply.stdout.split()  # with -M, there may be a line for the cluster


class ProfileLaunch(RemoteLaunch):
    """Engines of our own on a running ipyparallel cluster, started as that cluster's are."""

    def _launch(self) -> None:
        from ipyparallel.cluster.launcher import BatchSystemLauncher, MPIEngineSetLauncher

        cluster = running_cluster(self.base.settings.cluster)
        launcher_class = cluster.engine_launcher_class
        self._command = launcher_class.__name__
        if not issubclass(launcher_class, (BatchSystemLauncher, MPIEngineSetLauncher)):
            raise ClusterError(
                f"That cluster starts engines with {self._command}, which makes no MPI job.\n"
                "Start it with --engines=mpi, or with a batch system's launcher."
            )
        self._start(launcher_class, config=cluster.config)


def running_cluster(setting: str) -> Any:
    """The ipyparallel Cluster that `profile:NAME` or `profile:FOLDER` names."""
    from ipyparallel import Cluster
    from IPython.paths import get_ipython_dir

    name = setting.removeprefix("profile:")
    folder = Path(name).expanduser() if "/" in name else Path(get_ipython_dir(), f"profile_{name}")
    file = folder / "security" / "cluster-.json"
    cluster = file.exists() and Cluster.from_file(str(file), profile_dir=str(folder), log=QUIET)
    if not (cluster and cluster.controller):
        option = shlex.quote(f"--profile-dir={folder}")
        raise ClusterError(
            f"MPIKIT_CLUSTER is {setting}, but no cluster is running there.\n"
            f"Start one with:  ipcluster start {option} --engines=mpi -n 1 --daemonize"
        )
    return cluster


def client_file(setting: str) -> Path:
    return Path(running_cluster(setting).controller.connection_files["client"])
