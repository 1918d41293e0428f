"""Spack's recipe for the Python package, which uses the library of the recipe `rubato`."""

from pathlib import Path

from spack.package import Prefix, Spec, depends_on, license, version
from spack_repo.builtin.build_systems.python import PythonPackage


class PyRubatoSolver(PythonPackage):
    """Dense linear algebra on GPUs and MPI ranks, with the functions of scipy.linalg."""

    git = Path(__file__).resolve().parents[5].as_uri()
    import_modules = ["rubato"]

    license("BSD-3-Clause")
    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("py-nanobind@2.5:", type="build")
    depends_on("py-scikit-build-core@0.11:", type="build")
    depends_on("python@3.11:", type=("build", "run"))
    depends_on("py-numpy@1.24:", type=("build", "run"))
    depends_on("mpi@3:")
    depends_on("rubato@main")

    def config_settings(self, spec: Spec, prefix: Prefix) -> dict[str, str]:
        return {"cmake.define.RUBATO_LIBRARY": spec["rubato"].libs[0]}
