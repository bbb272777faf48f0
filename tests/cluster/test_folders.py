from mpikit.cluster import folders


def test_only_logs_and_output_are_kept_and_no_link_is_followed(tmp_path):
    kept = ["keeper.log", *(f"ranks/run/{name}" for name in ("0.log", "0.stdout", "run.json"))]
    removed = ["profile/security/ipcontroller-client.json", "ranks/run/job", "ranks/run/0.inputs"]
    folder = tmp_path / "cluster"
    for name in [*kept, *removed, "../elsewhere/notes.txt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "link.log").symlink_to(tmp_path / "elsewhere")

    folders.remove(folder, keep_evidence=True)

    left = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    assert left == {*kept, "ranks", "ranks/run"}
    assert (tmp_path / "elsewhere" / "notes.txt").exists()
