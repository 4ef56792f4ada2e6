"""Load: a daemon that has no events, and a machine that makes many."""
import json

from harness import Machine

DAY_MS = 24 * 3600 * 1000


def line(message):
    return json.dumps(message).encode() + b"\n"


def start_replay(daemon, gpus=2, *flags):
    """Plays a machine that stays as it is for a day, so that `finished` is a call that waits."""
    scan = {"report": "scan", "gpus": [{"id": f"0000:{bus:02x}:00.0", "state": "awake"}
                                       for bus in range(gpus)]}
    lines = [{"format": "whichgpu recording", "version": 1}, {"at": 0, **scan},
             {"at": DAY_MS, **scan}]
    recording = daemon.folder / "quiet.jsonl"
    recording.write_bytes(b"".join(map(line, lines)))
    return daemon.start("--replay", recording, *flags)


class SleepingCards(Machine):
    """Many sleeping cards."""

    def __init__(self, root, cards=25):
        super().__init__(root)
        for number in range(cards):
            self.add_gpu(f"0000:{0x10 + number:02x}:00.0", "10de:2330", "nvidia",
                         pci_class="0302", drm=False).sleep()

    def wake_briefly(self):
        """Returns how many events the next scan will make: a wake and a sleep for each card."""
        for card in self.gpus.values():
            card.awake_ms += 100
            # In place, since ext4 writes a file out before it lets it replace another.
            with open(card.path / "power/runtime_active_time", "r+") as file:
                print(card.awake_ms, file=file)
        return 2 * len(self.gpus)
