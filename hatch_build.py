"""This build hook compiles the engine's replay with mypyc, if a C compiler is installed.

It joins the modules of the replay into one, and compiles that as `seotda._native`. The Python
modules are installed as well, and `seotda.compiled` chooses between the two. After editing the
engine, run `python hatch_build.py` to compile it again.
"""

import ast
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_ENGINE = Path(__file__).parent / "engine" / "seotda"
# A module comes after those that it imports. The errors, the rules and the trace are not compiled,
# so both forms of the replay share those classes.
_MODULES = "_pots", "_showdown", "_state", "_table", "_logged", "_replay"
_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")


class CompilationError(Exception):
    """The engine could not be compiled. The argument says why."""


class EngineBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        try:
            built = compile_engine(_ENGINE if version == "editable" else Path(self._folder.name))
        except CompilationError as error:
            self.app.display_warning(f"The engine will run as plain Python, because {error}")
            return
        if version != "editable":
            build_data["force_include"] |= {str(path): f"seotda/{path.name}" for path in built}
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()


def compile_engine(destination: Path) -> list[Path]:
    """Write the compiled module into a folder, and return the paths of its files."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cl")[0]
    if not shutil.which(compiler):
        raise CompilationError(f"the C compiler {compiler} is not installed")
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "seotda")
        package.mkdir()
        for source in _ENGINE.glob("*.py"):
            shutil.copy(source, package)
        digest = _run(folder, "-c", "from seotda.compiled import source_digest as d; print(d())")
        source = f"{_joined_source(package)}\nSOURCE_DIGEST = {digest.strip()!r}\n"
        (package / "_native.py").write_text(source, "utf-8")
        _run(folder, "-m", "mypyc", "--follow-imports=silent", "seotda/_native.py")
        # mypyc makes the module itself, and a library that the module loads.
        built = [path for path in package.glob("_native*") if path.name.endswith(_SUFFIX)]
        for path in built:
            # A running process may have loaded the old file, so it must not be overwritten.
            (destination / path.name).unlink(missing_ok=True)
        return [Path(shutil.copy(path, destination)) for path in built]


def _joined_source(package: Path) -> str:
    """Return the modules as one, without their imports of each other."""
    own, statements = {f"seotda.{name}" for name in _MODULES}, []
    for name in _MODULES:
        for statement in ast.parse((package / f"{name}.py").read_text("utf-8")).body:
            if not (isinstance(statement, ast.ImportFrom) and statement.module in own):
                statements.append(ast.unparse(statement))
    return "\n".join(statements)


def _run(folder: str, *arguments: str) -> str:
    """Run Python in a folder, and return its output."""
    # A higher level of optimisation takes longer to compile, and gains little.
    options = {"MYPYC_OPT_LEVEL": "1", "MYPYC_DEBUG_LEVEL": "0"}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | options,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise CompilationError(f"compiling it failed:\n{done.stdout}{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    print(*compile_engine(_ENGINE), sep="\n")
