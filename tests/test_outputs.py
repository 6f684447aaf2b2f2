"""Destinations and memory are checked before any work."""

import subprocess
import sys

import pytest

from skgearfault import _validation
from skgearfault._atomic import check_outputs, write_atomically
from skgearfault.datasets._files._listing import input_files
from skgearfault.exceptions import LimitError, OutputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses links, modes and ulimit")


def test_two_outputs_may_not_be_one_file(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    check_outputs([(tmp_path / "a", False), (None, True), (tmp_path / "b", True)])
    assert [path.name for path in tmp_path.iterdir()] == ["link"]
    with pytest.raises(OutputError, match="are one file"):
        check_outputs([(tmp_path / "a", True), (tmp_path / "link" / "a", True)])


@pytest.mark.parametrize("name", ["data/index.csv", "data/a.wav", "soft", "hard"])
def test_an_input_is_never_replaced(tmp_path, name):
    (data := tmp_path / "data").mkdir()
    (data / "index.csv").write_text("file\na.wav")
    (data / "a.wav").touch()
    (tmp_path / "soft").symlink_to(data / "a.wav")
    (tmp_path / "hard").hardlink_to(data / "index.csv")
    for source in (data, data / "a.wav"):
        with pytest.raises(OutputError, match="would replace the input"):
            check_outputs([(tmp_path / name, True)], input_files([source]))


@pytest.mark.parametrize("name", ["missing/a", "x" * 300, "dangling", "."], ids=range(4))
def test_an_output_that_cannot_be_written_is_known_early(tmp_path, name):
    (tmp_path / "dangling").symlink_to(tmp_path / "missing" / "a")
    with pytest.raises(OutputError):
        check_outputs([(tmp_path / name, True)])


def test_overwriting_keeps_the_mode_and_the_link(tmp_path):
    (model := tmp_path / "model").touch(0o600)
    (link := tmp_path / "current").symlink_to(model)
    write_atomically(link, b"new", overwrite=True)
    assert (link.is_symlink(), model.read_bytes(), model.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_memory_is_counted_under_ulimit():
    script = (
        "import psutil, resource; from skgearfault._validation import check_memory;"
        "limit = psutil.Process().memory_info().vms + 2**28;"
        "resource.setrlimit(resource.RLIMIT_AS, (limit, limit)); check_memory(2**29, 'A fit', '')"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "LimitError: A fit needs 0.5 GiB" in run.stderr


@pytest.mark.parametrize(
    ("own", "folder", "limit", "used", "cache"),
    [
        ("0::/pod/job", "pod", "max", "current", "inactive_file"),
        ("4:memory:/docker/1", "memory", "limit_in_bytes", "usage_in_bytes", "total_inactive_file"),
    ],
)
def test_memory_is_counted_in_a_container(tmp_path, monkeypatch, own, folder, limit, used, cache):
    (tmp_path / folder).mkdir()
    for name, text in {limit: 2**30, used: 2**30, "stat": f"rss 7\n{cache} {2**29}"}.items():
        (tmp_path / folder / f"memory.{name}").write_text(f"{text}\n")
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(_validation, "_CGROUPS", tmp_path)
    monkeypatch.setattr(_validation, "_OWN_CGROUPS", tmp_path / "own")
    with pytest.raises(LimitError, match=r"0\.5 GiB is free"):
        _validation.check_memory(2**30, "A fit", "")
