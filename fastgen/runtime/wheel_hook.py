"""Hatchling runs this when it builds a wheel. With FASTGEN_PREBUILD set, it puts the compiled parts in the wheel."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_CHOICE = os.environ.get("FASTGEN_PREBUILD", "").strip().lower()


class PrebuildHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        return list(self.metadata.core.dependencies) if _CHOICE else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not _CHOICE:
            return
        if version == "editable":
            raise ValueError(
                "an editable installation has no use for FASTGEN_PREBUILD: unset it, and run fastgen warmup"
            )
        self._folder = TemporaryDirectory()
        command = [sys.executable, "-B", "-m", "fastgen.runtime.prebuilt", _CHOICE, self._folder.name]
        subprocess.run(command, cwd=self.root, check=True)
        build_data["force_include"][self._folder.name] = "fastgen/prebuilt"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if _CHOICE:
            self._folder.cleanup()
