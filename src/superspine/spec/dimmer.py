"""The file of `superspine dimmer`: breakers, their meters, and the jobs and GPUs behind them."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from superspine.spec.document import read_document
from superspine.spec.fields import Model, Name, Text, Version, validated
from superspine.spec.job import Control, Period, section, usual
from superspine.spec.origin import Origin
from superspine.spec.quantities import Count, Watts, Whole

Hosts = str | tuple[str, ...]


class Redfish(Model):
    address: Text
    """Each host's BMC, with a port if that is not 443. `{host}` stands for the host's name."""
    addresses: dict[Text, Text] = Field(default={})
    """By host, for those that do not follow `address`."""
    gpus: tuple[Text, ...] = Field(min_length=1)
    """On each BMC, the paths that have `PowerLimitWatts`. `GPU_[0-7]` stands for eight."""
    user: Text
    password_env: Text | None = None
    """The environment variable that holds the password. Default: SUPERSPINE_PASSWORD."""
    password_file: Text | None = None
    """A file that holds the password, and nothing else."""
    recheck_s: Period = usual("30s", "recheck")
    """How often an unchanged limit is read again, as a BMC that restarts may lose it."""


class MeteredBreaker(Model):
    rating_w: Annotated[Watts, Field(gt=0)] = Field(alias="rating")
    fixed_w: Watts = Field(alias="fixed")
    """The most that all else on it draws: CPUs, fans, switches and losses."""
    query: Annotated[str, Field(min_length=1)]
    """PromQL that gives its load in watts."""
    series: Count = 1
    """How many series the query gives. They are added up; with any other number, none is used."""
    hosts: Hosts
    """As Slurm writes them, such as `n[01-16]`. A host may be behind several breakers."""


class DimmedJob(Model):
    hosts: Hosts
    priority: Whole = 1
    """Lower ones are dimmed first."""
    least_w: Watts | None = Field(default=None, alias="least")
    """Default: the lowest limit that its GPUs take."""


class DimmerFile(Model):
    version: Version
    prometheus: Text
    """Its URL."""
    redfish: Redfish
    breakers: dict[Name, MeteredBreaker] = Field(min_length=1)
    jobs: dict[Name, DimmedJob] = Field(min_length=1)
    """Each host is in just one."""
    control: Control = section()
    ca_file: Text | None = None
    """The certificates that vouch for the BMCs and Prometheus, as PEM. Default: the system's."""
    timeout_s: Period = usual("5s", "timeout")
    """For each request."""


def read_dimmer(path: Path) -> tuple[DimmerFile, Origin]:
    document = read_document(path)
    return validated(DimmerFile, document), document.origin
