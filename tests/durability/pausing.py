"""The real command, which pauses at a chosen step until a line comes on standard input.

    python pausing.py PATTERN COUNT ARGUMENT...

A step is a statement or a commit about to be sent, a draft about to be given its name, or a
report of progress. Tests thereby act at an exact point, however busy the machine is.
"""

import re
import sys
from contextlib import nullcontext

PAUSED = "paused\n"


def main() -> None:
    from sqlalchemy import Engine, event

    from fairplay.cli import app
    from fairplay.cli.commands import scan

    pattern, left = re.compile(sys.argv.pop(1)), int(sys.argv.pop(1))

    def step(text: str) -> None:
        nonlocal left
        if pattern.search(text):
            left -= 1
            if left == 0:
                print(PAUSED, end="", flush=True)
                sys.stdin.readline()

    event.listen(Engine, "before_cursor_execute", lambda *given: step(given[2]))
    event.listen(Engine, "commit", lambda _: step("COMMIT"))
    sys.addaudithook(lambda name, args: name == "os.rename" and step(f"rename {args[1]}"))
    scan.progress_bar = lambda _: nullcontext(lambda what, share: step(f"{what}: {share}"))
    app.main()


if __name__ == "__main__":
    main()
