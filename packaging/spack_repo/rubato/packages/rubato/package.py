"""Spack's recipe for the libraries and the programs."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Rubato(CMakePackage, CudaPackage):
    """Distributed dense factorizations and eigenvalues for GPU clusters."""

    # Spack fetches the clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("apps", default=True, description="Build the programs")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("hdf5", default=True, description="Read HDF5 and MATLAB files")
    variant("nccl", default=True, when="+cuda", description="Build the NCCL transport")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("blas")
    depends_on("lapack")
    depends_on("hwloc")
    depends_on("zlib-api")
    depends_on("cli11", when="+apps")
    depends_on("fmt", when="+apps")
    depends_on("nlohmann-json", when="+apps")
    depends_on("hdf5~mpi", when="+hdf5")
    depends_on("matio", when="+hdf5")
    depends_on("cuda@12:", when="+cuda")
    depends_on("nccl", when="+nccl")

    conflicts("^openblas+ilp64", msg="Rubato passes 32-bit integers to the BLAS")
    conflicts("^intel-oneapi-mkl+ilp64", msg="Rubato passes 32-bit integers to the BLAS")

    def cmake_args(self) -> list[str]:
        spec = self.spec
        arguments = [
            self.define("BUILD_TESTING", False),
            self.define("BLAS_LIBRARIES", spec["blas"].libs.joined(";")),
            self.define("LAPACK_LIBRARIES", spec["lapack"].libs.joined(";")),
            self.define_from_variant("RUBATO_APPS", "apps"),
            self.define_from_variant("RUBATO_CUDA", "cuda"),
            self.define_from_variant("RUBATO_FORTRAN", "fortran"),
        ]
        if spec.satisfies("+cuda") and not spec.satisfies("cuda_arch=none"):
            arguments.append(self.define_from_variant("CMAKE_CUDA_ARCHITECTURES", "cuda_arch"))
        if spec.satisfies("+nccl"):
            arguments.append(self.define("NCCL_ROOT", spec["nccl"].prefix))
        return arguments
