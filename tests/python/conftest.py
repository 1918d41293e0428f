"""Fixtures for the array libraries, and for a context of all ranks."""

import pytest
import rubato
from kinds import Distributed, installed_libraries

LIBRARIES = installed_libraries()
# Small blocks spread the tests' small matrices over all ranks.
WORLD = rubato.Context(block=8)
# NumPy's arrays give matrices in host memory, and CuPy's give matrices on the GPUs.
KINDS = [Distributed(each, WORLD) for each in LIBRARIES if each.name in ("numpy", "cupy")]
if WORLD.size == 1:
    KINDS += LIBRARIES


def pytest_report_header():
    return f"{rubato.__file__} on {WORLD.device}: {', '.join(each.name for each in LIBRARIES)}"


@pytest.fixture
def context():
    return WORLD


@pytest.fixture(params=LIBRARIES, ids=lambda library: library.name)
def library(request):
    return request.param


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture
def configure():
    """Returns `rubato.configure`, and restores the default settings after the test."""
    yield rubato.configure
    rubato.configure()
