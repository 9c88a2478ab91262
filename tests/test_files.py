import itertools
import operator
import os
import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.arrays import true_runs
from lipread.errors import TextError
from lipread.files import read_text, replacing, write_text
from lipread.parallel import Helped, in_threads, may_use_processes, prefetched


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, fault):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(fault), replacing(tmp_path / "kept") as scratch:
        scratch.write_text("half")
        raise fault
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept", "old")]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_a_replaced_file_keeps_its_links_and_its_privacy(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "private").read_text() == "new" and (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_text_past_the_limit_is_refused(tmp_path):
    (tmp_path / "t").write_text("a " * 3_000_000)
    with pytest.raises(TextError, match="limit"):
        read_text(tmp_path / "t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_with_a_byte_order_mark_and_any_line_ends(tmp_path, encoding):
    (tmp_path / "t").write_bytes("\ufeffé\r\nb\rc".encode(encoding))
    assert read_text(tmp_path / "t") == "é\nb\nc"


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_by_name(tmp_path, encoding):
    (tmp_path / "t").write_text("café noir", encoding)
    with pytest.raises(TextError, match="UTF-8"):
        read_text(tmp_path / "t")


@given(st.lists(st.booleans()), st.integers(0, 3))
def test_runs_cover_every_true_value_and_are_well_apart(values, gap):
    found = true_runs(np.array(values, bool), gap)
    assert all(any(a <= i < b for a, b in found) for i, value in enumerate(values) if value)
    assert all(later[0] - earlier[1] > gap for earlier, later in itertools.pairwise(found))


def test_prefetching_keeps_order_and_errors():
    def items():
        yield from range(200)
        raise TextError("late")

    seen = []
    with pytest.raises(TextError):
        seen.extend(prefetched(items()))
    assert seen == list(range(200))


@pytest.mark.skipif(not may_use_processes(), reason="needs two cores")
def test_a_helped_job_runs_both_here_and_in_helpers_and_keeps_its_order():
    def job(number):
        time.sleep(0.05)
        return number, os.getpid()

    numbers, processes = zip(*in_threads(Helped(operator.call), [partial(job, n) for n in range(20)]), strict=True)
    assert numbers == tuple(range(20)) and {os.getpid()} < set(processes)
