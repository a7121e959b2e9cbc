"""What each method would cost, so that the solver can choose before it starts."""

import math

MOST_ITERATIONS = 20_000


def condition_number(n: int, d: int, relative_ridge: float = 0.0) -> float:
    """The condition number of the whitened system, if its spectrum is Marchenko-Pastur's."""
    smaller, larger = sorted((n, d * (d + 1)))
    width = math.sqrt(smaller / larger)
    lowest, highest = (1 - width) ** 2 + relative_ridge, (1 + width) ** 2 + relative_ridge
    return highest / lowest if lowest else math.inf


def expected_iterations(n: int, d: int, tolerance: float, relative_ridge: float = 0.0) -> float:
    """The standard bound on the number of iterations that conjugate gradients need."""
    return 0.5 * math.sqrt(condition_number(n, d, relative_ridge)) * math.log(1 / tolerance)


def cholesky_in_iterations(n: int, d: int) -> int:
    """How many iterations take as long as forming and factorising the smaller system."""
    p = d * (d + 1)
    operations = n**3 / 3 + 8 * n**2 * d if n <= p else n * p**2 / 2 + p**3 / 3
    # An iteration is 4 n p operations, mostly in single precision, which is faster.
    return int(operations / (3 * n * p))


def cholesky_memory(size: int) -> int:
    return 10 * size * (size + 1024)


def svd_memory(n: int, d: int) -> int:
    p = d * (d + 1)
    return 80 * min(n, p) * (p + 2048)
