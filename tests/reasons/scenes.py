"""Seeded scenes on a laptop whose card sleeps by itself, and the judging of `why` against them."""
import contextlib
import random
import time
from dataclasses import dataclass, field

from harness import Daemon
from harness.sleeping import CONNECTOR, FIRMWARE, SENSOR, GeforceLaptop, RadeonLaptop

GAMES = ["doom", "blender", "portal"]
WINDOWS = ["nautilus", "slack", "loupe"]
READER = "sensors"
LONGEST_SECONDS = 120


def game(laptop, chance, number, seconds):
    """It ends by quitting or by being minimised. One in ten lasts until it has been sampled."""
    client = laptop.open_window(GAMES[number], load=chance.randint(20, 99))
    seconds += 30 * (chance.random() < 0.1)
    if chance.random() < 0.7:
        laptop.after(seconds, laptop.quit, client)
    else:
        laptop.after(seconds, laptop.set_load, client, 0)


def window(laptop, chance, number, seconds):
    """It lists the GPUs, does nothing more, and may be closed."""
    client = laptop.open_window(WINDOWS[number])
    if chance.random() < 0.3:
        laptop.after(seconds, laptop.quit, client)


def repeat(laptop, chance, seconds, action, *arguments):
    period = chance.choice([1, 2, 2, 3, 7])
    for turn in range(max(3, int(seconds / period))):
        laptop.after(turn * period, action, *arguments)


def poller(laptop, chance, number, seconds):
    repeat(laptop, chance, seconds, laptop.run_tool, laptop.tool, "waybar")


def sensor_reader(laptop, chance, number, seconds):
    repeat(laptop, chance, seconds, laptop.read_sensor, READER, "polybar")


def monitor(laptop, chance, number, seconds):
    laptop.plug_monitor()
    laptop.after(seconds, laptop.plug_monitor, False)


def charger(laptop, chance, number, seconds):
    """It does not wake a Radeon, and must not be blamed there."""
    laptop.set_charger("ac")
    laptop.after(seconds, laptop.set_charger, "battery")


def cuda_job(laptop, chance, number, seconds):
    laptop.after(seconds, laptop.quit, laptop.open_window("python", load=90, computes=True))


def browser_draws(laptop, chance, number, seconds):
    """Through a descriptor that it has held all along."""
    [browser] = [each for each in laptop.clients if each.name == "firefox"]
    laptop.set_load(browser, 40)
    laptop.after(seconds, laptop.set_load, browser, 0)


EPISODES = {
    GeforceLaptop: [game, game, window, window, poller, monitor, charger, cuda_job],
    RadeonLaptop: [game, game, window, window, poller, monitor, charger, sensor_reader,
                   browser_draws],
}


def named_by(reason):
    """The cause that a reason blames, as the laptop names it."""
    if reason["process"]:
        return reason["process"]["name"]
    if CONNECTOR in reason["summary"]:
        return CONNECTOR
    if SENSOR.rpartition("/")[2] in reason["summary"]:
        return READER
    return FIRMWARE if reason["code"] == "firmware" else None


@dataclass
class Answer:
    reasons: list
    truth: set
    lenient_truth: set  # for a machine so loaded that a measurement may be seconds old

    @property
    def is_right(self):
        return named_by(self.reasons[0]) in self.truth

    @property
    def wrong_certainties(self):
        return [each for each in self.reasons
                if each["certain"] and named_by(each) not in self.lenient_truth]

    def __str__(self):
        given = [(each["code"], named_by(each), each["certain"]) for each in self.reasons]
        return f"{given}, and the truth is {sorted(self.truth)}"


def ask_why(laptop):
    """None unless the card stayed awake from the question to the answer."""
    began, wakes = time.monotonic(), laptop.discrete.awake_ms
    was_awake = laptop.awake
    [explanation] = laptop.ask("why", "dgpu")
    if not (was_awake and laptop.awake and wakes == laptop.discrete.awake_ms):
        return None
    reasons = explanation["reasons"] or [dict(code=explanation["state"], summary="", process=None,
                                              certain=False)]
    return Answer(reasons, laptop.causes(began), laptop.causes(began - 10 * laptop.patient))


@dataclass
class Scene:
    """One to three episodes of 3 to 15 s, which begin within 10 s and so mostly overlap."""
    seed: int
    answers: list = field(default_factory=list)
    wakes_by_whichgpu: int = 0

    def __post_init__(self):
        self._chance = random.Random(self.seed)
        self.model = [GeforceLaptop, RadeonLaptop][self.seed % 2]
        self.episodes = self._chance.sample(EPISODES[self.model], self._chance.randint(1, 3))

    def __str__(self):
        names = ", ".join(episode.__name__ for episode in self.episodes)
        return f"scene {self.seed} ({self.model.__name__}: {names})"

    def play(self, laptop, daemon):
        """A status bar asks for the live figures and a user asks why, every second or two."""
        chance = self._chance
        for name in ["firefox", "code", "nvidia-powerd"][:chance.randint(1, 3 - self.seed % 2)]:
            laptop.open_window(name)
        laptop.begin(daemon)
        for number, episode in enumerate(self.episodes):
            laptop.after(chance.uniform(0, 10) if number else 0, episode, laptop,
                         random.Random(chance.random()), number, chance.uniform(3, 15))
        deadline = time.monotonic() + LONGEST_SECONDS
        while not laptop.is_quiet:
            assert time.monotonic() < deadline, f"{self}: the card never fell asleep"
            laptop.ask("list", "--live")
            laptop.pause(chance.uniform(0.5, 2))
            if answer := ask_why(laptop):
                self.answers.append(answer)
        self.wakes_by_whichgpu = laptop.wakes_by_whichgpu


def play(scene, folders, patient):
    """Returns the scene with its answers, since this runs in a process of its own."""
    with (contextlib.closing(scene.model(folders[0], patient=patient)) as laptop,
          contextlib.closing(Daemon(folders[1], laptop)) as daemon):
        scene.play(laptop, daemon)
    return scene
