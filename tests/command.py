"""The command line, as a real process."""

import os
import subprocess

from ops.servers import COMMAND


def rumorwatch(*arguments, status=0, stdin=None, env=None):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        timeout=300,
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result
