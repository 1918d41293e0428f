"""Conversions, errors, lifetimes, threads and streams, for the arrays of one process."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rubato
import scipy.linalg
from kinds import assert_close, random_matrix
from numpy.linalg import LinAlgError

RANDOM = np.random.default_rng(0)
A = random_matrix(RANDOM, (40, 40), float) + 10 * np.eye(40)
B = random_matrix(RANDOM, 40, float)
SINGULAR = np.array([[1.0, 2], [2, 4]])


@pytest.mark.parametrize("layout", ["C", "F", "C part", "F part"])
def test_overwrite_factors_a_mutable_array_in_place(library, layout):
    a = library.array(A, layout)
    factors = rubato.lu(a, overwrite=True)
    expected = scipy.linalg.lu_factor(A)[0] if library.is_mutable else A
    assert_close(library.to_numpy(a), expected)
    assert_close(library.to_numpy(factors.solve(B)), scipy.linalg.solve(A, B))
    inverse = rubato.inv(library.array(A, layout), overwrite=True)
    assert_close(library.to_numpy(inverse), scipy.linalg.inv(A))


def test_a_read_only_array_is_never_overwritten():
    a = A.copy()
    a.flags.writeable = False
    assert_close(rubato.inv(a, overwrite=True), scipy.linalg.inv(A))
    assert np.array_equal(a, A)


def test_factors_keep_their_array_alive_and_no_longer():
    a = A.copy()
    alive = weakref.ref(a)
    factors = rubato.lu(a, overwrite=True)
    del a
    gc.collect()
    assert alive() is not None
    assert_close(factors.solve(B), scipy.linalg.solve(A, B))
    del factors
    assert alive() is None


@pytest.mark.parametrize(
    ("a_type", "b_type", "expected"),
    [("i4", "i8", "f8"), ("f2", "f2", "f4"), ("f4", "f8", "f8"), ("f8", "c8", "c16")],
)
def test_types_are_promoted(library, a_type, b_type, expected):
    a, b = np.array([[2, 1], [1, 3]], a_type), np.array([4, 7], b_type)
    x = rubato.solve(library.array(a), library.array(b))
    assert_close(library.to_numpy(x), np.array([1, 2], expected))


def test_lists_and_unusual_numpy_arrays_are_accepted():
    assert_close(rubato.solve([[2, 1], [1, 3]], [4, 7]), [1.0, 2.0])
    records = np.zeros(A.shape, [("tag", "i1"), ("value", "f8")])
    records["value"] = A
    for a in A.astype(">f8"), records["value"]:
        assert_close(rubato.matmul(a, np.broadcast_to(1.0, 40)), A.sum(axis=1))


def test_the_first_argument_that_is_not_numpys_decides_the_result(library):
    b = library.array(B)
    for x in rubato.solve(A, b), rubato.lu(A).solve(b), rubato.solve(library.array(A), B):
        assert library.place(x) == library.place(b)


def test_empty_arrays(library):
    def empty(*shape):
        return library.array(np.zeros(shape))

    assert rubato.solve(empty(0, 0), empty(0)).shape == (0,)
    assert rubato.solve(library.array(A), empty(40, 0)).shape == (40, 0)
    assert rubato.inv(empty(0, 0)).shape == rubato.cholesky(empty(0, 0)).L.shape == (0, 0)
    assert rubato.eigh(empty(0, 0))[1].shape == (0, 0)
    assert rubato.svd(empty(3, 0))[0].shape == rubato.qr(empty(3, 0)).Q.shape == (3, 0)
    product = rubato.matmul(empty(2, 0), empty(0, 3))
    assert np.array_equal(library.to_numpy(product), np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rubato.solve(A[:3], B[:3]), ValueError, "square"),
        (lambda: rubato.solve(A, B[:3]), ValueError, "40 rows"),
        (lambda: rubato.solve(A, B * np.nan), ValueError, "NaN"),
        (lambda: rubato.solve(A, B, method="svd"), ValueError, "cholesky"),
        (lambda: rubato.solve(A, B, method="cholesky"), ValueError, "symmetric|Hermitian"),
        (lambda: rubato.solve(SINGULAR, [1, 0]), LinAlgError, "no solution"),
        (lambda: rubato.lu(A * np.inf), ValueError, "NaN or infinity"),
        (lambda: rubato.lu(np.ones((2, 2, 2))), ValueError, "two dimensions"),
        (lambda: rubato.lu(B), ValueError, "must be a matrix"),
        (lambda: rubato.lu([["a"]]), ValueError, "numbers"),
        (lambda: rubato.lu(A.astype(np.longdouble)), ValueError, "double precision"),
        (lambda: rubato.lu(np.ma.masked_less(A, 0)), ValueError, "masked"),
        (lambda: rubato.lu(SINGULAR).solve([1, 2]), LinAlgError, "singular|pivot"),
        (lambda: rubato.lu(A[:3]).solve(B[:3]), ValueError, r"\(3, 40\)"),
        (lambda: rubato.lu(A.astype("f4")).solve(B), ValueError, "float64.*float32"),
        (lambda: rubato.lu(A).solve(B * 1j), ValueError, "complex128.*float64"),
        (lambda: rubato.cholesky(-A), LinAlgError, "order 1 "),
        (lambda: rubato.cholesky(np.diag([np.inf, 1])), ValueError, "infinity"),
        (lambda: rubato.cholesky(A * np.nan, check_finite=False), LinAlgError, "not finite"),
        (lambda: rubato.solve(A, None), ValueError, "NoneType"),
        (lambda: rubato.inv(SINGULAR), LinAlgError, "singular|pivot"),
        (lambda: rubato.eigh(A, subset_by_index=(3, 40)), ValueError, "order 40"),
        (lambda: rubato.svd(A[:3], full_matrices=True), ValueError, "full_matrices"),
        (lambda: rubato.configure(blocks=3), ValueError, "device_memory"),
        (lambda: rubato.configure(block=0), ValueError, "block: "),
        (lambda: rubato.Context("world"), TypeError, "mpi4py"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message) as raised:
        call()
    assert raised.type is error


def test_singular_matrices():
    assert rubato.slogdet(SINGULAR) == (0, -np.inf)
    with pytest.warns(rubato.RubatoWarning, match="rank") as caught:
        assert_close(rubato.solve(SINGULAR, [1, 2]), [0.2, 0.4])
    assert caught[0].filename == __file__
    with pytest.warns(rubato.RubatoWarning, match="rank"):
        fit = rubato.lstsq(SINGULAR, [1, 0])
    assert_close(fit.x, scipy.linalg.pinv(SINGULAR)[:, 0])
    assert fit.rank == 1
    with pytest.warns(rubato.RubatoWarning, match="working precision"):
        rubato.inv(scipy.linalg.hilbert(14))


def test_a_matrix_beyond_the_memory_caps_goes_out_of_core(configure, tmp_path):
    configure(host_memory="16M", device_memory="16M", scratch=tmp_path, backend="cpu")
    a = random_matrix(RANDOM, (1500, 1500), float) + 100 * np.eye(1500)
    x, report = rubato.solve(a, a[:, 0], return_report=True)
    factors = rubato.lu(a)
    assert report.out_of_core and factors.out_of_core
    for each in x, factors.solve(a[:, 0]):
        assert_close(each, np.eye(1500)[0])
    with pytest.raises(MemoryError, match="host memory"):
        rubato.eigh(a)


def test_an_array_beyond_the_gpus_cap_goes_out_of_core(configure, library):
    if configure(device_memory="96M").backend != "cuda":
        pytest.skip("there is no GPU")
    a = random_matrix(RANDOM, (4000, 4000), float) + 200 * np.eye(4000)
    factors = rubato.lu(library.array(a))
    assert factors.out_of_core
    assert_close(library.to_numpy(factors.solve(a[:, 0])), np.eye(4000)[0])


def test_mixed_precision_gives_full_factors_on_request(configure):
    configure(precision="mixed")
    factors = rubato.lu(A)
    assert_close(factors.solve(B), scipy.linalg.solve(A, B))
    assert_close(factors.U, scipy.linalg.lu(A)[2])


def test_threads_may_call_and_drop_factors_at_once():
    with ThreadPoolExecutor(4) as pool:
        for shift, factors in enumerate(pool.map(lambda k: rubato.lu(A + k), range(40))):
            assert_close(factors.solve(B), scipy.linalg.solve(A + shift, B), 100)


def test_gradients_are_refused_and_not_dropped():
    torch = pytest.importorskip("torch")
    a = torch.tensor(A, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        rubato.inv(a)
    with torch.no_grad():
        assert_close(rubato.inv(a).numpy(), scipy.linalg.inv(A))


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_a_complex_half_tensor_is_converted():
    torch = pytest.importorskip("torch")
    a = torch.tensor([[2j, 0], [0, 4]]).to(torch.complex32)
    assert rubato.inv(a).tolist() == [[-0.5j, 0], [0, 0.25]]


def test_tracing_is_refused():
    with pytest.raises(ValueError, match="jax.jit"):
        pytest.importorskip("jax").jit(rubato.inv)(A)


def test_a_call_waits_for_the_current_stream(library):
    if library.name == "cupy":
        stream = library.cupy.cuda.Stream(non_blocking=True)
    elif library.name == "torch-cuda":
        stream = library.torch.cuda.stream(library.torch.cuda.Stream())
    else:
        pytest.skip("the library has no streams")
    with stream:
        ones, a = library.array(np.full((8192, 8192), 1 / 8192)), library.array(A)
        for _ in range(3):  # The first round also loads the kernels, which waits for the GPU.
            for _ in range(10):
                ones = ones @ ones
            a *= 2 * 8192 * ones[0, 0]
            product = rubato.matmul(a, B)
            assert_close(library.to_numpy(product), library.to_numpy(a) @ B)
