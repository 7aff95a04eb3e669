import tempfile

from sim.support.kernels import kernel


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def read_only(*arguments, **options):
        raise PermissionError

    def double(x):
        return 2 * x

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)  # with which numba tries each place
    compiled = kernel(double)
    assert compiled(4) == 8
    assert compiled.stats.cache_path is None
