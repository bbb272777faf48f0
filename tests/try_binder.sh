#!/bin/bash
# Do what repo2docker does with binder/, but without Docker, then take the course as on Binder: as
# an ordinary user, on one CPU, within 2 GB. Needs root, Linux and micromamba; uses the last commit.
#
#     tests/try_binder.sh WORK_FOLDER [LESSON...]
#
# The conda environment in WORK_FOLDER is kept for the next time.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
work=$(cd "$1" && pwd)
prefix=$work/notebook
home=$work/jovyan

rm -rf "$home"
git clone --quiet "$top" "$home"
cd "$home"

echo "== What repo2docker makes of the repository"
if [ ! -d "$work/r2d" ]; then
    python3 -m venv "$work/r2d"
    "$work/r2d/bin/pip" install --quiet jupyter-repo2docker
fi
base=$("$work/r2d/bin/python" - <<'PYTHON'
from repo2docker import Repo2Docker
from repo2docker.buildpacks import conda

app = Repo2Docker()
pack = next(pack for kind in app.buildpacks if (pack := kind(app.base_image)).detect())
assert type(pack) is conda.CondaBuildPack, pack
assert pack.environment_yaml_path == "binder/environment.yml"
assert pack.get_post_build_scripts() == ["binder/postBuild"]
pack.platform = "linux/amd64"
assert "binder/postBuild" in pack.render()
print(f"{conda.HERE}/environment.py-{pack.python_version}")
PYTHON
)

echo "== Its base environment ($(basename "$base")), then binder/environment.yml"
if ! cmp --silent binder/environment.yml "$work/built.yml"; then
    rm -rf "$prefix"
    # Less the server's add-ons, which play no part in the course and which a mirror may lack.
    grep -v -E 'nodejs|offlinenotebook|resource-usage|jupyterhub' "$base.yml" > "$work/base.yml"
    # A mirror may lack old builds too, so take from the lock file only its ipykernel.
    sed -n -E 's,.*/ipykernel-([0-9.]+)-.*,- ipykernel=\1,p' "$base-linux-64.lock" >> "$work/base.yml"
    micromamba create --yes --always-copy --prefix "$prefix" --file "$work/base.yml"
    micromamba install --yes --always-copy --prefix "$prefix" --file binder/environment.yml
    cp binder/environment.yml "$work/built.yml"
fi

chown -R nobody "$prefix" "$home"
as_learner() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups \
        env -u PYTHONDONTWRITEBYTECODE HOME="$home" USER=nobody PATH="$prefix/bin:/usr/bin:/bin" "$@"
}

echo "== postBuild"
as_learner python -m pip uninstall --quiet --yes mpikit
as_learner ./binder/postBuild > "$work/postBuild.log"
if grep Uninstalling "$work/postBuild.log"; then
    echo "pip replaced conda's packages: ask for newer ones in binder/environment.yml."
    exit 1
fi

echo "== The course"
cpu=$(python3 -c 'import os; print(max(os.sched_getaffinity(0)))')
as_learner taskset --cpu-list "$cpu" sh -c 'mpikit doctor && python -P tests/on_binder.py "$@"' sh "${@:2}"
