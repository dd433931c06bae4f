import os

import pytest
from hypothesis import HealthCheck, settings

import graphviz_tools as gt

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def limits():
    """gt.limits, put back after the test."""
    before = {name: getattr(gt.limits, name) for name in gt.limits.__slots__}
    yield gt.limits
    for name, value in before.items():
        setattr(gt.limits, name, value)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
