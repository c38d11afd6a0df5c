"""``python -m fairplay`` is the ``fairplay`` command."""

from fairplay.cli.app import main

if __name__ == "__main__":
    main()
