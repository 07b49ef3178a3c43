import pytest

from arraybench.privacy import anonymous


@pytest.fixture
def identity(monkeypatch):
    def become(user, host):
        monkeypatch.setenv("LOGNAME", user)
        monkeypatch.setenv("HOME", f"/home/{user}")
        monkeypatch.setattr("socket.gethostname", lambda: host)

    return become


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("no file /home/ann/.cache/x", "no file ~/.cache/x"),
        ("/scratch/ann/env and /tmp/jax_ann", "/scratch/<user>/env and /tmp/jax_<user>"),
        ("[ann-pc.lab.example:41] ANN-PC died", "[<host>:41] <host> died"),
        ("cannot open /home/anna", "cannot open /home/anna"),
    ],
)
def test_names_and_the_home_folder_are_replaced(identity, text, published):
    identity("ann", "ann-pc.lab.example")
    assert anonymous(text) == published


def test_a_name_that_is_an_ordinary_word_stays(identity):
    identity("root", "gpu")
    assert anonymous("no square root on this GPU") == "no square root on this GPU"


def test_a_record_holds_none_of_them(cli, fake_plugins, tmp_path):
    variables = {"HOME": str(tmp_path), "LOGNAME": "ann", "JAX_CLUSTER_NAME": "ann-jobs"}
    cli("run --backend gossips --kernel dot --sizes 16 --quick --output run.jsonl", **variables)
    record = (tmp_path / "run.jsonl").read_text()
    for published in ("<user> cannot open ~/.cache", '"~/plans"', '"<user>-jobs"'):
        assert published in record
    assert str(tmp_path) not in record
