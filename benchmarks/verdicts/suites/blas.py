import numpy as np

from ._units import repeating

_A, _B, _C = (np.random.default_rng(n).random((n, n)) + np.eye(n) * n for n in (16, 48, 128))
_VECTOR = _C.ravel()[:4096]

time_dot = repeating("dot", lambda: _VECTOR @ _VECTOR)
time_gemv = repeating("gemv", lambda: _C @ _VECTOR[:128])
time_gemm_small = repeating("gemm_small", lambda: _A @ _A)
time_solve = repeating("solve", lambda: np.linalg.solve(_B, _B[0]))
time_gemm = repeating("gemm", lambda: _C @ _C)

# Products this small move with where the library's pages lie.
_D, _E, _F = (np.random.default_rng(n).random((n, n)) for n in (8, 28, 58))
time_matmul_8 = repeating("matmul_8", lambda: _D @ _D)
time_matmul_28 = repeating("matmul_28", lambda: _E @ _E)
time_matmul_58 = repeating("matmul_58", lambda: _F @ _F)
