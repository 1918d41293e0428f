"""The machine that starts the runs."""

import math
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from .files import as_text, text_or_nothing

CPUS = Path("/sys/devices/system/cpu")


@dataclass(frozen=True)
class Host:
    name: str
    processor: str
    system: str
    cores: int


def this_host() -> Host:
    model = re.search(r"^model name\s*: (.+)", text_or_nothing(Path("/proc/cpuinfo")), re.M)
    return Host(
        name=as_text(platform.node()),
        processor=model[1] if model else platform.machine(),
        system=f"{platform.system()} {platform.release()}",
        cores=usable_cores(),
    )


def usable_cores() -> int:
    """Physical cores that this process may run on, within its control group's quota."""
    cores = {
        text_or_nothing(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu
        for cpu in os.sched_getaffinity(0)
    }
    quota = re.match(r"(\d+) (\d+)", text_or_nothing(Path("/sys/fs/cgroup/cpu.max")))
    return min(len(cores), math.ceil(int(quota[1]) / int(quota[2]))) if quota else len(cores)
