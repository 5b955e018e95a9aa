import os
import resource
import subprocess
import sys

import pytest

from harness import python

FILL = """
y = np.zeros({length}, np.int32)
kernel = trencadis.kernel_from_source("void main(tensor y) {{ v_i32_st_tnsr((int5){{0}}, y, {value}); }}")
kernel(y, index_space=1)
print(y.sum())"""


def fill(folder, value=1, length=8, **options):
    return python(
        FILL.format(value=value, length=length),
        env=os.environ | {"TRENCADIS_CACHE_DIR": str(folder)},
        **options,
    )


def test_entries_are_keyed_by_content_and_shape(tmp_path):
    folder = tmp_path / "new" / "cache"
    assert fill(folder).stdout == "8\n"
    (entry,) = folder.iterdir()
    first = entry.stat().st_ino
    assert [fill(folder).stdout, fill(folder, value=2).stdout, fill(folder, length=9).stdout] == [
        "8\n",
        "16\n",
        "9\n",
    ]
    assert len(list(folder.iterdir())) == 3
    assert entry.stat().st_ino == first
    assert folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:200] + b"\xcc" * 50 + data[250:]]
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(tmp_path, damage):
    fill(tmp_path)
    (entry,) = tmp_path.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert fill(tmp_path).stdout == "8\n"
    assert entry.read_bytes() == whole


def test_processes_share_a_folder_safely(tmp_path):
    script = "import numpy as np, trencadis\n" + "".join(
        FILL.format(value=value, length=8) for value in range(6)
    )
    settings = os.environ | {"TRENCADIS_CACHE_DIR": str(tmp_path)}
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=settings, stdout=subprocess.PIPE, text=True)
        for _ in range(4)
    ]
    assert [process.communicate()[0] for process in processes] == ["0\n8\n16\n24\n32\n40\n"] * 4
    assert len(list(tmp_path.iterdir())) == 6


def test_a_chosen_folder_that_cannot_be_written_is_an_error():
    # Not even root may create a file in /proc.
    message = fill("/proc", status=1).stderr
    assert "InputError: the code cache is not usable: cannot write /proc/" in message
    assert "TRENCADIS_CACHE_DIR" in message


def test_a_full_folder_is_an_error_and_leaves_nothing_behind(tmp_path):
    result = fill(
        tmp_path, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert "File too large" in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_default_folder_being_unusable_costs_one_warning():
    settings = os.environ | {"TRENCADIS_CACHE_DIR": "", "XDG_CACHE_HOME": "/proc"}
    result = python(FILL.format(value=1, length=8) + FILL.format(value=2, length=8), env=settings)
    assert result.stdout == "8\n16\n"
    assert result.stderr.count("warning: the code cache is not usable") == 1


def test_the_cache_can_be_turned_off(tmp_path):
    assert fill("off", cwd=tmp_path).stdout == "8\n"
    assert not list(tmp_path.iterdir())


def test_growing_shapes_stop_compiling_after_eight_versions(tmp_path):
    python(
        """
kernel = trencadis.kernel_from_source("void main(tensor y, int n) { v_i32_st_tnsr((int5){0}, y, n); }")
for n in range(1, 50):
    y = np.zeros(n, np.int32)
    kernel(y, n, index_space=1)
    assert y.sum() == n * n""",
        env=os.environ | {"TRENCADIS_CACHE_DIR": str(tmp_path)},
    )
    assert len(list(tmp_path.iterdir())) == 9
