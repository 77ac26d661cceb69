import shutil
import uuid
from contextlib import contextmanager

from helpers import need, study_of

from superspine.lab.lab import bring_up, take_down
from superspine.lab.verify import verify

CONVERGE_S = 90


def need_frr():
    need(shutil.which("vtysh"), "Debian's frr")


@contextmanager
def lab_name():
    need_frr()
    name = f"test-{uuid.uuid4().hex[:8]}"
    try:
        yield name
    finally:
        take_down(name)


@contextmanager
def running(plan, full_size=False):
    with lab_name() as name:
        with bring_up(study_of(plan).design, name, full_size) as lab:
            agree(lab)
        yield lab


def agree(lab, send=False):
    result = verify(lab, CONVERGE_S, send)
    assert not result.findings, (lab.failed, lab.drained, [f.message for f in result.findings[:4]])
    assert result.routes > 0
    return result.traffic
