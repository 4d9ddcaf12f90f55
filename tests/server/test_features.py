import subprocess
import sys
from pathlib import Path

import server


def test_every_table_action_and_task_is_listed():
    """Backup and erasure walk the tables that are registered, so one that is left out would be lost or left behind."""
    root = Path(server.__path__[0])
    found = (path for name in ("tables", "actions", "tasks") for path in root.rglob(f"{name}.py"))
    wanted = {".".join(path.relative_to(root.parent).with_suffix("").parts) for path in found}

    script = "import sys, server.features; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert len(wanted) > 30
    assert wanted <= set(imported)
