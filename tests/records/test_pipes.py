import _thread
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fairplay.records.files import read_parts
from tests.support import json_lines, results_table


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_ctrl_c_between_two_reads_of_a_pipe_does_not_wait_for_more_input(pipe):
    stopped = threading.Event()

    def write():
        with pipe.open("wb", buffering=0) as end:
            time.sleep(0.3)
            _thread.interrupt_main()  # Like a signal that comes too late to break the system call.
            end.write(b"{")
            return stopped.wait(10)

    with ThreadPoolExecutor(1) as thread:
        stopped_while_open = thread.submit(write)
        with pytest.raises(KeyboardInterrupt):
            list(read_parts(pipe))
        stopped.set()
    assert stopped_while_open.result()


def test_a_pipe_that_gives_half_a_character_at_first_reads_the_same(pipe):
    text = json_lines(map(results_table, range(20)))
    data = text.encode("utf-16-le")

    def write():
        with pipe.open("wb", buffering=0) as end:
            end.write(data[:1])
            time.sleep(0.1)
            end.write(data[1:])

    with ThreadPoolExecutor(1) as thread:
        thread.submit(write)
        read = [entry.text for part in read_parts(pipe) for entry in part.entries]
    assert read == text.splitlines()
