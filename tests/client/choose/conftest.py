import pytest
from harness import Server


@pytest.fixture
def cluster(new_machine, start):
    """cluster(8, "--system") is the daemon of a server with eight cards."""
    return lambda cards, *flags: start(new_machine(Server, cards=cards).install_libraries(), *flags)


@pytest.fixture
def one_card(cluster):
    return cluster(1)
