import pytest


@pytest.fixture
def card(laptop):
    """The laptop's card, awake though it has slept before and may sleep again."""
    laptop.write("/dev/nvidia-uvm", "")
    laptop.discrete.wake()
    return laptop.discrete
