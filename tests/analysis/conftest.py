import pytest

from mien_io import one_blas_thread


@pytest.fixture(autouse=True)
def as_in_a_report():
    """The report computes on one BLAS thread. On two, these small matrices take several times as long."""
    with one_blas_thread():
        yield
