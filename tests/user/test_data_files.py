"""Real data in `--args`."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from arraybench.errors import InputError
from arraybench.user.building import build_kernel
from arraybench.user.data_files import DataFile, DataFiles, with_files_apart
from arraybench.user.declare import Declaration
from arraybench.user.given import Asked, given_by

FIELD = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("My Data, 2").mkdir()
    for name in ("field.npy", "My Data, 2/A Field.NPY", "a,b=c.npy"):
        with Path(name).open("wb") as file:
            np.save(file, FIELD)
    np.savez("data.npz", x=FIELD, mask=FIELD > 2, steps=3)
    np.savez_compressed("one.npz", FIELD)


def computation_of(*words, function=lambda *anything: 0):
    return build_kernel("f", function, words, "numpy").computation


def made(*words, **more):
    computation = computation_of(*words, **more)
    return computation.inputs(4, np.random.default_rng(0), computation.dtypes[0])


@pytest.mark.parametrize(
    "words",
    [
        ["field.npy"],
        ["data.npz:x"],
        ["one.npz"],
        ["a,b=c.npy"],
        ["My Data, 2/A Field.NPY"],
        ["n,3 0.5 My Data, 2/A Field.NPY"],
        ["n 'My Data, 2/A Field.NPY'"],
        ["one.npz,field.npy"],
    ],
)
def test_a_file_as_people_name_it(words):
    *_, array = made(*words)
    assert array.dtype == np.float32
    assert np.array_equal(array, FIELD)


@pytest.mark.parametrize("words", ["mask=data.npz:mask n", "n mask=data.npz", "n mask = data.npz"])
def test_a_file_by_the_name_of_its_parameter(words):
    for typed in ([words], words.split()):
        x, _, mask = made(*typed, function=lambda x, k=1, mask=None: 0)
        assert (x.shape, mask.sum()) == ((4,), 3)


def test_folders_are_left_out_of_the_words_for_the_record():
    words = ["n,3", r"m=C:\Users\me\My Data\d.npz:x", "/home/me/f.npy", "path='f.npy'"]
    assert list(map(str, with_files_apart(words))) == ["n,3", "m=d.npz:x", "f.npy", "path='f.npy'"]


def test_the_order_is_kept_and_the_bytes_are_this_machines():
    np.save("odd.npy", np.asfortranarray(FIELD).astype(">f8"))
    array, steps = made("odd.npy", "data.npz:steps")
    assert (array.dtype, array.flags.f_contiguous, array.tolist()) == (float, True, FIELD.tolist())
    assert (np.isscalar(steps), steps) == (True, 3)


def test_each_call_gets_the_data_as_it_is_in_the_file():
    inputs = computation_of("field.npy").inputs
    inputs(1, None, "float32")[0][...] = 0
    assert np.array_equal(inputs(1, None, "float32")[0], FIELD)


def test_only_an_argument_with_n_gives_several_sizes():
    found = [computation_of(words) for words in ("field.npy", "3,5 0.5", "field.npy n")]
    assert [(c.has_one_size, c.sizes) for c in found] == [(True, (6,)), (True, (15,)), (False, ())]


@pytest.mark.parametrize(("asked", "dtype"), [([], "float32"), (["float64"], "float64")])
def test_data_keeps_its_precision_unless_another_is_asked_for(asked, dtype):
    given = given_by(Declaration(), Asked(["field.npy data.npz:mask n"], dtypes=asked))
    assert list(given.inputs) == [dtype]
    arrays = given.inputs[dtype](4, np.random.default_rng(0), dtype)
    assert [array.dtype.name for array in arrays] == [dtype, "bool", dtype]


def test_a_later_worker_gets_the_data_from_before_an_edit(tmp_path):
    (copies := tmp_path / "copies").mkdir()
    file, digest = DataFile(None, "field.npy", None), hashlib.sha256(Path("field.npy").read_bytes())
    DataFiles(copies=copies).load(file)
    np.save("field.npy", -FIELD)
    later = DataFiles(copies=copies)
    assert np.array_equal(later.load(file), FIELD)
    assert later.digests() == [("field.npy", digest.hexdigest())]


class Marks:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("word", "named"),
    [
        ("objects.npy", "only pickle could load"),
        ("text.npy", "save it again"),
        ("cut.npy", "save it again"),
        ("no where/x.npy", "cannot read no where/x.npy"),
        ("data.npz", "as in data.npz:x"),
        ("data.npz:maks", "did you mean mask"),
        ("field.npy:x", "holds one array"),
        ("table.csv", "only .npy and .npz"),
    ],
)
def test_a_file_that_cannot_be_used_gets_a_remedy(word, named):
    np.save("objects.npy", np.array([Marks()]))
    Path("text.npy").write_text("1 2 3")
    Path("cut.npy").write_bytes(Path("field.npy").read_bytes()[:-4])
    with pytest.raises(InputError, match=named):
        made(word)
    assert not Path("unpickled").exists()
