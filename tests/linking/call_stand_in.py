"""Calls every routine of the preloaded drop-in, and checks what the stand-in ScaLAPACK receives.

Usage: call_stand_in.py LIBRARY BITS global|local
"""

import ctypes
import os
import sys

# Each routine has a number of option letters and a number of other arguments.
COMMON = {"potrf": (1, 6), "potrs": (1, 11), "posv": (1, 11), "potri": (1, 6), "getrf": (0, 8)}
COMMON |= {"getrs": (1, 12), "gesv": (0, 12), "getri": (0, 11), "geqrf": (0, 10), "gels": (1, 14)}
COMMON |= {"trtri": (2, 6), "trtrs": (3, 11), "gemm": (2, 17), "symm": (2, 16), "syrk": (2, 12)}
COMMON |= {"syr2k": (2, 16), "trmm": (4, 11), "trsm": (4, 11)}
REAL = {"ormqr": (2, 15), "orgqr": (0, 11), "geqpf": (0, 11), "syevd": (2, 15), "syev": (2, 13)}
REAL |= {"sygst": (1, 12), "syngst": (1, 14), "syevx": (3, 26), "syevr": (3, 21), "sygvx": (3, 31)}
COMPLEX = {"unmqr": (2, 15), "ungqr": (0, 11), "geqpf": (0, 13), "heevd": (2, 17), "heev": (2, 15)}
COMPLEX |= {"hegst": (1, 12), "hengst": (1, 14), "heevx": (3, 28), "heevr": (3, 23)}
COMPLEX |= {"hegvx": (3, 33), "hemm": (2, 16), "herk": (2, 12), "her2k": (2, 16)}
ROUTINES = {
    f"p{kind}{name}_": counts
    for kind in "sdcz"
    for name, counts in (COMMON | (REAL if kind in "sd" else COMPLEX)).items()
}


def main(library, bits, scope):
    integer = {"32": ctypes.c_int32, "64": ctypes.c_int64}[bits]
    own = ctypes.CDLL(library, ctypes.RTLD_GLOBAL if scope == "global" else ctypes.RTLD_LOCAL)
    rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]
    integer.in_dll(own, "column_of_this_rank").value = int(rank)
    descriptor = [1, 7, 4, 4, 2, 2, 0, 0, 4]
    for name, (letters, others) in ROUTINES.items():
        arguments = [(integer * 9)(*descriptor) for _ in range(letters + others)]
        getattr(ctypes.CDLL(None), name)(*arguments)
        assert ctypes.c_char_p.in_dll(own, "last_routine").value == name.encode()
        expected = [ctypes.addressof(each) for each in arguments] + [1] * letters
        assert (ctypes.c_size_t * len(expected)).in_dll(own, "last_arguments")[:] == expected, name
        assert all(each[:] == descriptor for each in arguments), name


if __name__ == "__main__":
    main(*sys.argv[1:])
