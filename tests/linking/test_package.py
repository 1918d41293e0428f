"""Each way of getting an installed Rubato into a program, with the examples as the programs."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from program import MPIEXEC, launch
from projects import EXAMPLES, MPI, SOURCE, build, on_ranks, succeed

BUILD = Path(os.environ["RUBATO_BUILD"])
HAS_FORTRAN = (BUILD / "lib/librubato_fortran.so").exists()
MODULES = Path("/usr/share/modules/init/bash")
SCALAPACK = os.environ["SCALAPACK_LIBRARY"]
needs_scalapack = pytest.mark.skipif(not Path(SCALAPACK).exists(), reason="there is no ScaLAPACK")


def library(prefix, name):
    return next(prefix.glob(f"lib*/**/{name}"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installs the build, and moves it to show that it is relocatable."""
    folder = tmp_path_factory.mktemp("install")
    succeed("cmake", "--install", BUILD, "--prefix", folder / "before")
    return (folder / "before").rename(folder / "after")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    build(prefix / "share/rubato/examples", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    return folder


def test_the_programs_run_from_the_install(prefix):
    on_ranks(prefix / "bin/rubato", "solve", "gen:spd:300", ranks=2)
    on_ranks(prefix / "bin/rubato-bench", "lu", "-n", 300, "--peer", "lapack", ranks=1)


def test_the_examples_find_the_package(examples):
    assert "e = 2.718281828459" in on_ranks(examples / "polynomial_fit", ranks=6).stdout
    if HAS_FORTRAN:
        assert "mean 1.8207" in on_ranks(examples / "integral_equation", ranks=3).stdout


def test_the_gaussian_process_agrees_with_finite_differences(examples):
    index = np.arange(1000)
    places = (index + 0.5) / 100
    y = np.sin(3 * places) + places / 4 + 0.1 * np.sqrt(2) * np.sin(1e3 * index**2)

    def covariances(others, length):
        return np.exp(-(np.subtract.outer(others, places) ** 2) / length**2 / 2)

    def log_likelihood(length, noise):
        k = covariances(places, length) + noise**2 * np.eye(1000)
        return -(y @ np.linalg.solve(k, y) + np.linalg.slogdet(2 * np.pi * k)[1]) / 2

    def printed(pattern):
        found = re.search(pattern, output)
        assert found, output
        return [float(number) for number in found.groups()]

    output = on_ranks(examples / "gaussian_process").stdout
    assert "length 0.80 errs" in output
    step = np.exp(1e-4)
    expected = [
        log_likelihood(0.8, 0.1),
        (log_likelihood(0.8 * step, 0.1) - log_likelihood(0.8 / step, 0.1)) / 2e-4,
        (log_likelihood(0.8, 0.1 * step) - log_likelihood(0.8, 0.1 / step)) / 2e-4,
    ]
    found = printed(r"0\.80: log-likelihood (\S+), gradient (\S+) (\S+)")
    assert found == pytest.approx(expected, abs=1e-3)
    c = covariances(np.array([0.1, 5.1]), 0.8)
    explained = c @ np.linalg.solve(covariances(places, 0.8) + 0.01 * np.eye(1000), c.T)
    found = printed(r"variances (\S+) at the edge and (\S+) in")
    assert found == pytest.approx(1 - np.diag(explained), rel=1e-5)


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [("C", "polynomial_fit.c", "rubato"), ("Fortran", "integral_equation.f90", "fortran")],
)
def test_a_project_needs_no_cxx(prefix, tmp_path, language, source, target):
    if language == "Fortran" and not HAS_FORTRAN:
        pytest.skip("there is no Fortran module")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(User {language})
        find_package(Rubato REQUIRED)
        add_executable(user {EXAMPLES / source})
        target_link_libraries(user PRIVATE Rubato::{target} m)""")
    build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    on_ranks(tmp_path / "build/user", ranks=2)


def test_the_archive_works_through_pkg_config(tmp_path):
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    shutil.unpack_archive(next(tmp_path.glob("rubato-*.tar.gz")), tmp_path / "unpacked")
    unpacked = next((tmp_path / "unpacked").iterdir())
    folder = library(unpacked, "librubato.so").parent
    commands = {"rubato": [MPI["C"], "-std=c99", "-pedantic", EXAMPLES / "polynomial_fit.c", "-lm"]}
    if HAS_FORTRAN:
        commands["rubato-fortran"] = [MPI["Fortran"], EXAMPLES / "integral_equation.f90"]
    for name, command in commands.items():
        found = {"PKG_CONFIG_PATH": str(folder / "pkgconfig")}
        flags = succeed("pkg-config", "--cflags", "--libs", name, env=found).stdout.split()
        succeed(*command, *flags, f"-Wl,-rpath,{folder}", "-o", tmp_path / name)
        on_ranks(tmp_path / name, ranks=2)


def test_the_install_has_the_licence_and_a_manual_whose_links_work(prefix):
    manual = prefix / "share/doc/rubato"
    assert (manual / "LICENSE").read_text() == (SOURCE / "LICENSE").read_text()
    links = re.findall(r"\]\((docs/[^)#]+)", (manual / "README.md").read_text())
    assert links and all((manual / link).exists() for link in links)
    version = re.search(r"(?m)^version: (.*)", (manual / "CITATION.cff").read_text())[1]
    assert library(prefix, f"librubato.so.{version}").exists()


def test_find_package_accepts_only_the_version_of_the_soname(prefix, tmp_path):
    header = succeed("readelf", "-d", library(prefix, "librubato.so")).stdout
    major, minor = map(int, re.search(r"soname: \[librubato\.so\.(\d+)\.(\d+)", header).groups())
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(User C)
        find_package(Rubato ${WANTED} REQUIRED)""")
    for wanted in minor, minor - 1, minor + 1:
        options = [f"-DRubato_ROOT={prefix}", f"-DWANTED={major}.{wanted}"]
        run = launch("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options)
        assert (run.code == 0) == (wanted == minor), run.stderr


@pytest.mark.skipif(not MODULES.exists(), reason="Environment Modules is not installed")
def test_the_modulefile_works_through_a_link(prefix, tmp_path):
    (modulefile,) = prefix.glob("share/rubato/modulefiles/rubato/*")
    (tmp_path / "rubato").mkdir()
    (tmp_path / "rubato" / modulefile.name).symlink_to(modulefile)
    script = f"""source {MODULES} && module use {tmp_path} && module load rubato &&
        command -v rubato && rubato solve gen:spd:50 && cd {tmp_path} &&
        {MPI["C"]} {EXAMPLES}/polynomial_fit.c -lrubato -lm && ./a.out"""
    output = succeed("bash", "-c", script).stdout
    assert output.startswith(f"{prefix}/bin/rubato\n") and "e = 2.718281828459" in output


def test_the_debian_package_installs_runs_and_leaves_nothing(tmp_path):
    """The package goes into overlays of the system's folders, which only this test sees."""
    overlays = "".join(
        f"""mkdir -p {tmp_path}/layers{folder}/{{upper,work}} && cd {tmp_path}/layers{folder}
        mount -t overlay -o lowerdir={folder},upperdir=upper,workdir=work overlay {folder}\n"""
        for folder in ("/usr", "/etc", "/var")
    )
    (tmp_path / "layers").mkdir()
    private = ["unshare", "--mount", "bash", "-ec"]
    overlays = f"mount -t tmpfs tmpfs {tmp_path}/layers\n{overlays}"
    if not shutil.which("dpkg-shlibdeps") or launch(*private, overlays).code != 0:
        assert os.environ.get("CI") != "true", "CI must be able to install the package"
        pytest.skip("this needs dpkg-dev, root and overlay mounts")
    succeed("cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    script = f"""{overlays}cd {tmp_path}
        dpkg --install rubato_*.deb
        {MPIEXEC} -n 2 /usr/bin/rubato solve gen:spd:300
        {MPI["C"]} {EXAMPLES}/polynomial_fit.c $(pkg-config --cflags --libs rubato) -lm
        ./a.out
        dpkg --purge rubato
        test ! -e /usr/bin/rubato -a ! -e /usr/share/rubato"""
    assert "e = 2.718281828459" in succeed(*private, script).stdout
    depends = succeed("dpkg-deb", "--field", next(tmp_path.glob("rubato_*.deb")), "Depends").stdout
    assert "mpi" in depends


def symbols(path):
    return set(succeed("nm", "-D", "--defined-only", "-C", "-j", path).stdout.splitlines())


def test_only_the_interface_is_exported_and_all_of_it(prefix):
    def is_declared(symbol):
        name = re.search(r"rubato::(?:internal::)?(\w+)|^rubato_\w+", symbol)
        word = name and (name[1] or name[0])
        return bool(word) and re.search(rf"\b{word}\(|(class|struct) {word}\b", headers) is not None

    files = [*SOURCE.glob("include/**/*.h*"), *SOURCE.glob("src/internal/*.hpp")]
    headers = re.sub("//.*|RUBATO_API ", "", "".join(file.read_text() for file in files))
    exported = symbols(library(prefix, "librubato.so"))
    assert [symbol for symbol in exported if not is_declared(symbol)] == []
    everything = succeed("nm", "-C", library(prefix, "librubato.so")).stdout
    # A function that lacks RUBATO_API is a local symbol.
    hidden = re.findall(
        r"(?m) t (?:[\w:<>, ]+ )?(rubato::(?:internal::)?[a-z_]+)[<(][^{[\n]*$", everything
    )
    hidden += re.findall(r"(?m) t (rubato_\w+)$", everything)
    assert [function for function in hidden if is_declared(function)] == []

    entry_points = symbols(library(prefix, "librubato_scalapack.so"))
    assert len(entry_points) == 122
    assert all(re.fullmatch(r"p[sdcz]\w{4,6}_", symbol) for symbol in entry_points)
    header = succeed("readelf", "-d", library(prefix, "librubato.so")).stdout
    assert re.search(r"soname: \[librubato\.so\.\d", header)


@needs_scalapack
def test_a_plain_program_is_served_when_preloaded_or_relinked(prefix, examples, tmp_path):
    link = tmp_path / "site.so"
    link.symlink_to(library(prefix, "librubato_scalapack.so"))
    plain = [examples / "plain_scalapack", 300]
    assert on_ranks(*plain, RUBATO_VERBOSE="1").stderr == ""
    assert on_ranks(*plain, LD_PRELOAD=str(link)).stderr == ""
    for forward, path in ("auto", "forwarded"), ("never", "cpu"):
        line = rf"rubato: pdgesv m=300 n=300 nrhs=1 grid=2x2 {path} info=0 seconds=\S+\n"
        settings = {"RUBATO_VERBOSE": "1", "RUBATO_FORWARD": forward}
        assert re.fullmatch(line, on_ranks(*plain, LD_PRELOAD=str(link), **settings).stderr)
        assert re.fullmatch(line, on_ranks(examples / "relinked_scalapack", 300, **settings).stderr)


@needs_scalapack
def test_the_summary_counts_the_calls_of_an_electronic_structure_step(prefix, examples):
    preload = str(library(prefix, "librubato_scalapack.so"))
    settings = {"LD_PRELOAD": preload, "RUBATO_VERBOSE": "summary", "RUBATO_FORWARD": "never"}
    run = on_ranks(examples / "electronic_structure", 300, 16, **settings)
    rows = re.findall(r"(?m)^rubato: summary: pd(\w+) +(\S+) +calls=2 seconds=[\d.]+$", run.stderr)
    expected = {(name, "cpu") for name in ("potrf", "sygst", "syevd", "trsm", "syrk")}
    assert set(rows) == expected | {("syevd", "query")}
    assert len(rows) == len(run.stderr.splitlines())


@needs_scalapack
def test_a_failure_ends_the_job_with_one_message(examples):
    program = [examples / "relinked_scalapack", 400]
    run = launch(
        MPIEXEC, "-n", 2, *program, env={"RUBATO_HOST_MEMORY": "1K", "RUBATO_FORWARD": "never"}
    )
    assert run.code == 4
    assert run.stderr.count("rubato: pdgesv failed: not enough host memory") == 1


@needs_scalapack
def test_linking_ahead_holds_for_a_program_that_calls_none_of_it_itself(prefix, tmp_path):
    (tmp_path / "user.c").write_text("int main(void) { return 0; }")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(User C)
        find_package(Rubato REQUIRED COMPONENTS scalapack)
        add_executable(user user.c)
        target_link_libraries(user PRIVATE Rubato::scalapack)""")
    as_needed = "-Wl,--as-needed"
    build(tmp_path, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={as_needed}")
    flags = succeed("pkg-config", "--libs", library(prefix, "rubato-scalapack.pc")).stdout.split()
    succeed("cc", as_needed, tmp_path / "user.c", *flags, "-o", tmp_path / "other")
    for program in ("user", "other"):
        assert "librubato_scalapack" in succeed("readelf", "-d", tmp_path / program).stdout


@needs_scalapack
def test_only_large_problems_look_for_cuda(prefix, examples):
    def looks(n, **settings):
        preload = str(library(prefix, "librubato_scalapack.so"))
        environment = {"LD_PRELOAD": preload, "LD_DEBUG": "files", "RUBATO_BACKEND": "auto"}
        run = succeed(examples / "plain_scalapack", n, env=environment | settings)
        return re.search(r"libcuda\.so.*loaded by \S*librubato", run.stderr) is not None

    assert not looks(500)
    assert looks(500, RUBATO_GPU_ORDER="400") == any(prefix.glob("lib*/**/librubato_cuda.so"))


@needs_scalapack
def test_a_forwarded_call_does_not_load_the_engine(prefix, examples):
    def loads(forward):
        preload = str(library(prefix, "librubato_scalapack.so"))
        environment = {"LD_PRELOAD": preload, "LD_DEBUG": "files", "RUBATO_FORWARD": forward}
        run = succeed(examples / "plain_scalapack", 500, env=environment)
        return "scalapack_engine" in run.stderr

    assert not loads("auto")
    assert loads("never")


def test_preloading_brings_nothing_else_into_other_programs(prefix):
    def mapped(**environment):
        maps = succeed("cat", "/proc/self/maps", env=environment).stdout
        return {Path(path).name for path in re.findall(r"/\S+\.so\S*", maps)}

    preload = library(prefix, "librubato_scalapack.so")
    assert mapped(LD_PRELOAD=str(preload), LD_BIND_NOW="1") - mapped() == {preload.resolve().name}


@needs_scalapack
def test_an_interpreter_may_load_scalapack_late_and_never_clean_up(prefix):
    script = f"""if True:
        from ctypes import *
        blacs, context, info, a = CDLL("{SCALAPACK}"), c_int(), c_int(7), c_double(9)
        blacs.Cblacs_pinfo(byref(c_int()), byref(c_int()))
        blacs.Cblacs_get(-1, 0, byref(context))
        blacs.Cblacs_gridinit(byref(context), b"Row", 1, 1)
        one, descriptor = byref(c_int(1)), (c_int * 9)(1, context, 1, 1, 1, 1, 0, 0, 1)
        CDLL(None).pdpotrf_(b"L", one, byref(a), one, one, descriptor, byref(info))
        print(a.value, info.value)
        blacs.MPI_Finalize()"""
    preload = str(library(prefix, "librubato_scalapack.so"))
    run = on_ranks(sys.executable, "-c", script, ranks=1, LD_PRELOAD=preload)
    assert (run.stdout, run.stderr) == ("3.0 0\n", "")
