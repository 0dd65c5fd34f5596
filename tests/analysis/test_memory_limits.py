"""The memory that a container allows counts, and not only the host's."""

import math

import pytest

import stickbreak as sb
from stickbreak import memory


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/", {"memory.max": "500"}, 500),
        ("0::/", {"memory.max": "max"}, math.inf),
        ("0::/job/step", {"job/memory.max": "300", "job/step/memory.max": "max"}, 300),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": "700\n"}, 700),
        (None, {}, math.inf),
    ],
)
def test_the_least_limit_of_the_control_groups_is_found(tmp_path, groups, files, limit):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.container_limit(tmp_path) == limit


def test_a_job_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "container_limit", lambda: 2e8)
    with pytest.raises(sb.InputError, match=r"allows 0\.2 GB"):
        memory.require_memory(3e8, "This")
