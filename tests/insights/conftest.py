import pytest

from tests.insights.watched import Watched


@pytest.fixture
def run():
    """No test passes while an insight is failing quietly."""
    watched = Watched()
    yield watched
    assert not watched.findings("analysis_failed")
    assert not watched.capture.gaps
