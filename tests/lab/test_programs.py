"""What the lab asks of its machine."""

from contextvars import copy_context

import pytest

from superspine.base import progress
from superspine.lab import programs


@pytest.mark.parametrize(("limit", "warnings"), [("1024\n", 1), ("16384\n", 0), (None, 0)])
def test_a_small_neighbour_table_is_warned_of(tmp_path, monkeypatch, limit, warnings):
    path, told, context = tmp_path / "gc_thresh3", [], copy_context()
    if limit:
        path.write_text(limit)
    monkeypatch.setattr(programs, "NEIGHBOUR_LIMIT", path)
    context.run(progress.announcer.set, told.append)
    context.run(programs.warn_of_few_neighbours, 60)
    assert len(told) == warnings
