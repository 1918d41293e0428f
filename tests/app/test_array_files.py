"""Reads HDF5 and MATLAB files as other programs save them, and writes HDF5 and CSV."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from program import rubato, saved, solve, under_cap

h5py = pytest.importorskip("h5py")
N = 37


@pytest.fixture(autouse=True)
def _needs_the_module():
    Path("probe.h5").write_bytes(b"\x89HDF")
    if "need a build" in rubato("solve", "probe.h5").stderr:
        pytest.skip("this build has no HDF5")


def system(dtype=float, n=N, columns=3):
    """Returns A and B, with entries that every type holds exactly."""
    random = np.random.default_rng(1)
    a, b = (random.integers(0, 9, (n, k)).astype(dtype) for k in (n, columns))
    if np.issubdtype(dtype, np.complexfloating):
        a, b = a + 1j * a[::-1], b - 2j * b[::-1]
    return a + (90 * np.eye(n)).astype(dtype), b


def assert_solves(a, b, *arguments, ranks=None):
    x, report = solve(*arguments, ranks=ranks)
    tolerance = 1e-4 if report["type"] in "sc" else 1e-12
    expected = np.linalg.solve(a.astype(complex), b.astype(complex))
    assert np.abs(x.reshape(b.shape) - expected).max() <= tolerance * np.abs(expected).max()
    return report


def save_as_matlab_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            stored = array.T
            if np.iscomplexobj(array):
                stored = np.rec.fromarrays([stored.real, stored.imag], names="real,imag")
            file[name] = stored
            file[name].attrs["MATLAB_class"] = np.array("double", "S7")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize(
    ("dtype", "letter"),
    [("f8", "d"), (">f8", "d"), ("f4", "s"), ("f2", "s"), ("i2", "d"), ("c8", "c"), ("c16", "z")],
)
def test_hdf5_arrays_of_any_type(dtype, letter):
    a, b = system(np.dtype(dtype))
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("group/A", data=a.astype(dtype), chunks=(5, 7), compression="gzip")
        file["b"] = b[:, 0].astype(dtype)
    report = assert_solves(a, b[:, 0], "data.h5:/group/A", "data.h5:b", ranks=3)
    assert report["type"] == letter


def test_the_only_matrix_needs_no_name_and_may_go_out_of_core():
    a, b = system(n=1500)
    with h5py.File("a:1.h5", "w") as file:
        file["A"], file["title"], file["tolerance"] = a, "text", 1e-3
    report = assert_solves(a, b, "a:1.h5", saved("b", b), *under_cap(), ranks=2)
    assert report["out_of_core"]["slabs"] > 1


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("form", ["4", "5", "compressed", "sparse", "7.3"])
def test_matlab_matrices_are_not_transposed(form, dtype):
    a, b = system(dtype)
    if form == "7.3":
        save_as_matlab_7_3("data.mat", A=a, B=b)
    else:
        stored = {
            "A": scipy.sparse.csc_matrix(a) if form == "sparse" else a,
            "B": b,
            "note": "text",
        }
        options = {"format": "4"} if form == "4" else {"do_compression": form == "compressed"}
        scipy.io.savemat("data.mat", stored, **options)
    assert_solves(a, b, "data.mat:A", "data.mat:B", ranks=2)


def test_a_field_of_a_matlab_structure():
    a, b = system()
    fields = {"name": "text", "A": scipy.sparse.csc_matrix(a), "b": b.astype("i4")}
    scipy.io.savemat("p.mat", {"Problem": fields})
    assert_solves(a, b, "p.mat:Problem.A", "p.mat:Problem.b")


def test_a_vector_that_scipy_saves_as_a_row():
    a, b = system()
    scipy.io.savemat("p.mat", {"my.A": a, "b": b[:, 0]})
    assert_solves(a, b[:, 0], "p.mat:my.A", "p.mat:b", ranks=2)


def test_a_user_block_and_coordinates_are_skipped():
    a, b = system()
    with h5py.File("a.nc", "w", userblock_size=1024) as file:
        file["A"], file["x"] = a, np.arange(N)
        file["x"].make_scale("x")
        file["A"].attrs["_FillValue"] = -9999.0
    assert_solves(a, b, "a.nc", saved("b", b))


def test_entries_that_are_not_what_they_seem_are_refused():
    a, _ = system()
    with h5py.File("a.h5", "w") as file:
        file["packed"], file["gaps"] = a, a
        file["packed"].attrs["scale_factor"] = 1e-3
        file["gaps"].attrs["_FillValue"] = a[0, 1]
        file.create_dataset("blank", a.shape, float)
        file.create_dataset("lzf", data=a, compression="lzf")
        layout = h5py.VirtualLayout(a.shape, float)
        layout[:] = h5py.VirtualSource("gone.h5", "A", a.shape)
        file.create_virtual_dataset("joined", layout)
    causes = {"packed": "scale_factor", "gaps": "missing entries", "blank": "never been written"}
    for name, cause in (causes | {"lzf": "save it with gzip", "joined": "virtual"}).items():
        rubato("solve", f"a.h5:{name}").assert_fails(2, cause)


def test_octaves_hdf5_is_not_transposed():
    a, b = system()
    with h5py.File("a.h5", "w") as file:
        file["A/value"], file["A/type"] = a.T, np.bytes_("matrix")
        file["A"].attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
    assert_solves(a, b, "a.h5", saved("b", b))


def test_a_wrong_or_missing_name_lists_the_arrays():
    a, b = system()
    scipy.io.savemat("data.mat", {"A": a, "B": b})
    with h5py.File("data.h5", "w") as file:
        file["A"], file["B"], file["cube"] = a, b, np.ones((2, 2, 2))
    for file in "data.mat", "data.h5":
        rubato("solve", file, ranks=2).assert_fails(2, "several arrays (A, B)", f"{file}:NAME")
        rubato("solve", f"{file}:cube", ranks=2).assert_fails(2, "called cube", "A, B")
    rubato("solve", saved("a", a) + ":A").assert_fails(2, "only HDF5 and .mat files")


def test_a_nan_is_named_by_its_place():
    a, _ = system()
    a[2, 5] = np.nan
    scipy.io.savemat("a.mat", {"A": a})
    save_as_matlab_7_3("new.mat", A=a)
    with h5py.File("a.h5", "w") as file:
        file["A"] = a
    for file in "a.mat", "new.mat", "a.h5":
        rubato("solve", file, ranks=2).assert_fails(2, "entry (3, 6) is NaN")


@pytest.mark.parametrize("form", ["4", "5", "compressed", "sparse", "7.3", "h5"])
@pytest.mark.parametrize("lost", [8, 500])
def test_a_file_that_is_cut_off_is_refused(form, lost):
    a, _ = system()
    path = Path("a.h5" if form == "h5" else "a.mat")
    if form == "h5":
        with h5py.File(path, "w") as file:
            file["A"] = a
    elif form == "7.3":
        save_as_matlab_7_3(path, A=a)
    else:
        options = {"format": "4"} if form == "4" else {"do_compression": form == "compressed"}
        scipy.io.savemat(
            path, {"A": scipy.sparse.csc_matrix(a) if form == "sparse" else a}, **options
        )
    path.write_bytes(path.read_bytes()[:-lost])
    run = rubato("solve", path)
    run.assert_fails(2, path.name)
    assert "HDF5-DIAG" not in run.stderr


def test_damaged_compressed_data_is_refused():
    scipy.io.savemat("a.mat", {"A": np.random.default_rng(2).random((N, N))}, do_compression=True)
    damaged = bytearray(Path("a.mat").read_bytes())
    damaged[len(damaged) // 2] ^= 4
    Path("a.mat").write_bytes(damaged)
    rubato("solve", "a.mat").assert_fails(2, "damaged")


@pytest.mark.parametrize("dtype", [np.float32, float, complex])
@pytest.mark.parametrize("columns", [None, 3])
def test_hdf5_and_csv_outputs_hold_x_exactly(dtype, columns):
    a, b = system(dtype)
    inputs = saved("a", a), saved("b", b if columns else b[:, 0])
    x, _ = solve(*inputs, ranks=3)
    for output in "x.h5", "x.h5", "x.csv":
        assert rubato("solve", *inputs, "-o", output, ranks=3).code == 0
    with h5py.File("x.h5") as file:
        assert list(file) == ["matrix"]
        assert file["matrix"].dtype == x.dtype
        assert np.array_equal(file["matrix"], x)
    assert np.array_equal(np.loadtxt("x.csv", delimiter=",", dtype=x.dtype), x)
    assert_solves(a, x, inputs[0], "x.h5")
    assert_solves(a, x if columns else x[:, None], inputs[0], "x.csv")


def test_a_csv_of_whole_numbers_reads_back():
    x = np.array([[1, 5], [2, 25], [3, 7.0]])
    assert rubato("solve", saved("a", np.eye(3)), saved("b", x), "-o", "x.csv").code == 0
    assert np.array_equal(solve("a.npy", "x.csv")[0], x)


def test_an_output_never_replaces_other_hdf5_data():
    a, b = system()
    with h5py.File("data.h5", "w") as file:
        file["A"], file["b"] = a, b
    before = Path("data.h5").read_bytes()
    rubato("solve", "data.h5:A", "data.h5:b", "-o", "data.h5").assert_fails(2, "is an input")
    rubato("solve", saved("a", a), "-o", "data.h5", ranks=2).assert_fails(2, "holds other data")
    assert Path("data.h5").read_bytes() == before
    assert rubato("solve", "a.npy", "-o", "x.h5").code == 0
    with h5py.File("x.h5", "r+") as file:
        file["matrix"].attrs["note"] = "the user's"
    rubato("solve", "a.npy", "-o", "x.h5").assert_fails(2, "holds other data")
