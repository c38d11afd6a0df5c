import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_every_test_has_the_same_name_in_every_process(request):
    """Parallel workers refuse to start if a name holds the time, or follows the order of a set."""
    files = sorted({str(item.path) for item in request.session.items})
    listed = subprocess.check_output(
        [sys.executable, "-m", "pytest", "--collect-only", "--quiet", *files],
        cwd=request.config.rootpath,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        text=True,
    )
    here = {item.nodeid for item in request.session.items}
    assert here - set(listed.splitlines()) == set()
