"""The distributed matrix. Every rank runs these tests together."""

import gc
import weakref

import numpy as np
import pytest
import rubato
import scipy.linalg
from kinds import LAYOUTS, Distributed, NumPy, assert_close, random_matrix
from mpi4py import MPI

COMM = MPI.COMM_WORLD
A = random_matrix(np.random.default_rng(0), (45, 45), float) + 10 * np.eye(45)


def whole(matrix):
    return Distributed(NumPy(), matrix.context).to_numpy(matrix)


def test_gather_gives_only_the_root_an_array_of_any_library(context, library):
    like = library.array(A)
    found = rubato.Matrix.scatter(context, like).T.gather(like=like)
    if context.rank == 0:
        assert library.place(found) == library.place(like)
        assert np.array_equal(library.to_numpy(found), A.T)
    else:
        assert found is None


@pytest.mark.parametrize("block", [None, (4, 7)])
def test_wrap_works_in_each_ranks_own_array(context, library, block):
    mine = np.ix_(*context.indices(A.shape, block))
    local = library.array(A[mine], "F part")
    if not library.is_mutable:
        with pytest.raises(ValueError, match="column-major"):
            rubato.Matrix.wrap(context, local, A.shape, block)
        return
    rubato.inv(rubato.Matrix.wrap(context, local, A.shape, block), overwrite=True)
    assert_close(library.to_numpy(local), scipy.linalg.inv(A)[mine], 45)


def test_wrap_takes_plain_blocks_of_rows_in_either_order():
    tall, wide = (rubato.Context(COMM, grid=grid.format(COMM.size)) for grid in ("{}x1", "1x{}"))
    height = -(-45 // COMM.size)
    rows = A[COMM.rank * height :][:height, :30].copy()
    assert np.array_equal(whole(rubato.Matrix.wrap(tall, rows.copy("F"), (45, 30))), A[:, :30])
    matrix, alive = rubato.Matrix.wrap(wide, rows.T, (30, 45)).T, weakref.ref(rows)
    del rows
    gc.collect()
    assert alive() is not None
    assert_close(abs(whole(rubato.qr(matrix).R)), abs(np.linalg.qr(A[:, :30])[1]))


def test_blocks_of_rows_may_have_any_heights_and_strides(context, library):
    rows = np.split(A, [20, 20, 23, 40, 41][: context.size - 1])[context.rank]
    local = library.array(rows, LAYOUTS[context.rank])
    matrix = rubato.Matrix.from_rows(context, local)
    assert np.array_equal(whole(matrix), A)
    assert np.array_equal(library.to_numpy(matrix.to_rows(len(rows), like=local)), rows)


@pytest.mark.parametrize("memory", ["auto", "scratch", "device"])
def test_fill_sets_every_entry(context, library, memory):
    if memory == "device" and context.backend != "cuda":
        pytest.skip("there is no GPU")
    expected = np.add.outer(100.0 * np.arange(4200), np.arange(21))
    matrix = rubato.Matrix(context, expected.shape, memory=memory)
    matrix.fill(lambda rows, cols: library.array(expected[np.ix_(rows, cols)]))
    assert np.array_equal(whole(matrix), expected)
    matrix.T.fill(lambda rows, cols: library.array(-expected.T[np.ix_(rows, cols)]))
    matrix.shift_diagonal(0.5)
    assert np.array_equal(whole(matrix), np.eye(4200, 21) / 2 - expected)
    assert np.array_equal(matrix.diagonal(), 0.5 - expected.diagonal())


def test_files(context, tmp_path):
    folder = COMM.bcast(tmp_path)
    for array in A.astype(np.complex64), A[0]:
        rubato.Matrix.scatter(context, array).write(folder / "a.npy")
        assert_close(np.load(folder / "a.npy"), array, 0)
        assert_close(whole(rubato.Matrix.read(context, folder / "a.npy")), array, 0)
    with pytest.raises(ValueError, match="missing.npy"):
        rubato.Matrix.read(context, folder / "missing.npy")


def test_each_half_of_the_ranks_may_have_a_context():
    half = COMM.Split(COMM.rank % 2)
    context = rubato.Context(half)
    assert (context.rank, context.size) == (half.rank, half.size)
    half.Free()
    a = A + COMM.rank % 2
    assert_close(whole(rubato.inv(rubato.Matrix.scatter(context, a))), scipy.linalg.inv(a), 100)


def test_plain_arrays_need_no_other_rank():
    if COMM.rank == 0:
        assert_close(rubato.inv(A), scipy.linalg.inv(A))


def test_one_rank_alone_may_collect_its_garbage():
    factors = rubato.lu(rubato.Matrix.scatter(rubato.Context(COMM), A))
    sign = factors.slogdet()[0]
    if COMM.rank == 0:
        del factors
        gc.collect()
    assert COMM.allreduce(sign) == COMM.size * np.linalg.slogdet(A)[0]


def test_one_ranks_bad_input_fails_on_all_and_the_context_still_works(context):
    is_last = context.rank == context.size - 1
    local = A[np.ix_(*context.indices(A.shape))].copy("F")
    matrix = rubato.Matrix.scatter(context, A)

    def fails(rows, cols):
        if is_last:
            raise OSError("no data")
        return A[np.ix_(rows, cols)]

    for call, error, message in [
        (lambda: rubato.Matrix.wrap(context, local[is_last:], A.shape), ValueError, "part is"),
        (lambda: rubato.Matrix.from_rows(context, "text" if is_last else A), ValueError, "dimen"),
        (lambda: rubato.Matrix.scatter(context, A, context.size), ValueError, "root"),
        (lambda: rubato.Context(block="x" if is_last else 8), ValueError, "block"),
        (lambda: rubato.Matrix(context, A.shape).fill(fails), OSError, "no data"),
        (lambda: matrix.fill(lambda rows, cols: rows), ValueError, "returned"),
        (lambda: matrix.shift_diagonal(1j if is_last else 1), ValueError, "complex"),
        (lambda: rubato.Matrix(context, (3, 3, 3) if is_last else (3, 3)), ValueError, "shape"),
        (lambda: matrix.to_rows(46), ValueError, "of 45"),
        (lambda: rubato.solve(matrix, A), ValueError, "Matrix.scatter"),
        (lambda: rubato.matmul(matrix, rubato.Matrix(context, [45], "f4")), ValueError, "types"),
        (lambda: rubato.cholesky(rubato.Matrix(context, (9, 9))), np.linalg.LinAlgError, "minor"),
        (lambda: rubato.Matrix(context, (10**6, 10**6), memory="host"), MemoryError, "memory"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert np.array_equal(whole(matrix), A)


@pytest.mark.skipif(COMM.size == 1, reason="there is one rank")
def test_ranks_that_disagree_are_told(context):
    with pytest.raises(ValueError, match="disagree"):
        rubato.Matrix.from_rows(context, A[:, context.rank :])
    with pytest.raises(ValueError, match="disagree"):
        rubato.Matrix(context, (context.rank, 3))
