"""Stamps a wheel with its build id, which each call would otherwise have to work out from the files."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StampBuildId(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        sys.path.insert(0, f"{self.root}/client")
        from bh_client import paths

        self._folder = TemporaryDirectory()
        stamp = Path(self._folder.name, paths.BUILD_STAMP)
        stamp.write_text(paths.build_id())
        build_data["force_include"][str(stamp)] = f"bh_client/{stamp.name}"
