"""A replay changes none of the user's files, whichever branch it takes."""

from user_scripts import plainly, write

ATTEMPTS = """
    import os, shutil, sqlite3, subprocess, sys
    from pathlib import Path
    import numpy as np
    from arraybench.worker.write_guard import guard_files
    data, x = Path("data").absolute(), np.ones(1)
    file = data / "kept"
    guard_files(Path("own").absolute())
    for attempt in [
        lambda: open(file, "a"),
        lambda: np.save(data / "new", x),
        lambda: x.tofile(file),
        lambda: np.memmap(file, mode="r+"),
        lambda: file.unlink(),
        lambda: file.rename("moved"),
        lambda: file.chmod(0),
        lambda: (data / "link").symlink_to(file),
        lambda: shutil.rmtree(data),
        lambda: shutil.copy(file, data / "copy"),
        lambda: sqlite3.connect(data / "db"),
        lambda: os.system(f"echo > '{file}'"),
        lambda: subprocess.run(["rm", file]),
    ]:
        try:
            attempt()
        except PermissionError:
            continue
        sys.exit(f"line {attempt.__code__.co_firstlineno} was allowed")
    np.save("relative", x)
    print(file.read_text())
"""


def test_every_way_to_change_a_file_is_refused(tmp_path):
    write(tmp_path, {"main.py": ATTEMPTS, "data/kept": "text", "own/source": ""})
    done = plainly(tmp_path)
    assert (done.stdout, done.stderr) == ("text\n", "")
    assert [each.name for each in (tmp_path / "data").iterdir()] == ["kept"]
    assert (tmp_path / "own/relative.npy").exists()
