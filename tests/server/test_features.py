import re
import subprocess
import sys
from pathlib import Path

import grimp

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


def test_a_features_actions_pages_and_tasks_are_its_own():
    """What two features need belongs in a module of logic. import-linter cannot say “any other feature”."""
    graph = grimp.build_graph("server", cache_dir=None)
    entries = [
        module
        for module in graph.modules
        if re.fullmatch(r"server\.(?!core\.|commands\.)[\w.]+\.(actions|tasks|\w*pages)", module)
    ]
    strangers = [
        (importer, entry)
        for entry in entries
        for importer in graph.find_modules_that_directly_import(entry)
        if importer.split(".")[1] not in (entry.split(".")[1], "features", "app", "commands", "demo")
    ]

    assert len(entries) > 30
    assert strangers == []
