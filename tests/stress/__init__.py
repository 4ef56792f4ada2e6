"""Support for the load tests: their size, the daemon's resource use, and sources of load."""
from .load import SleepingCards, line, start_replay
from .obstacles import Hang, frozen
from .sizes import sized
from .usage import Usage, is_alive

__all__ = ["Hang", "SleepingCards", "Usage", "frozen", "is_alive",
           "line", "sized", "start_replay"]
