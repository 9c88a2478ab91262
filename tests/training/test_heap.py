import platform
import subprocess
import sys

import pytest

STEPS = """
import resource
from lipread.training.heap import memory_reused

def new_pages():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    [b"x" * 20_000_000 for _ in range(8)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

with memory_reused():
    print(new_pages(), new_pages())
print(new_pages())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is tuned")
def test_a_step_reuses_the_last_ones_memory_which_is_given_back_at_the_end():
    first, second, afterwards = map(int, subprocess.check_output([sys.executable, "-c", STEPS]).split())
    assert second < first / 10 and afterwards > first / 2
