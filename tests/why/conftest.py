import pytest

import graphviz_tools as gt


@pytest.fixture(scope="session")
def shop():
    """The example ranker's run. Its weights and filters are in tools/make_mil_ranker.py."""
    return gt.run(gt.load(gt.examples.ranker), gt.examples.ranker_candidates)
