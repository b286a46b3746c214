"""The checking device catches the mistakes that it is there for."""

import signal

import pytest

from tests.support import compiled, run_python


def test_a_sound_pipeline_passes():
    assert compiled("_checking").count_to_eight("none") == 8


@pytest.mark.parametrize("fault", ["order", "no initial value"])
def test_faults_that_change_the_answer(fault):
    assert compiled("_checking").count_to_eight(fault) != 8


@pytest.mark.parametrize("fault", ["host access", "overrun"])
def test_faults_that_touch_locked_memory(fault):
    compiled("_checking")
    code = f"""
        import resource
        from tests.support import compiled
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        compiled("_checking").count_to_eight({fault!r})
    """
    assert -run_python(code, check=False).returncode in (signal.SIGSEGV, signal.SIGBUS)


def test_a_sound_kernel_passes():
    assert compiled("_checking").add_in_a_block("none") == [2016] * 64


def test_a_missing_barrier_changes_the_answer():
    assert compiled("_checking").add_in_a_block("no barrier") != [2016] * 64


@pytest.mark.parametrize("fault", ["barrier in a branch", "shuffle in a branch"])
def test_threads_that_part_ways_are_an_error(fault):
    with pytest.raises(RuntimeError, match="parted ways"):
        compiled("_checking").add_in_a_block(fault)
