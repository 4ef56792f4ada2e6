"""Generated scenes, scored against the truth. docs/awake.md has the long form's score."""
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from reasons.scenes import Scene, play

LONG = bool(os.environ.get("WHICHGPU_LONG"))
SEEDS = range(1000, 1300) if LONG else range(16)
LEAST_RIGHT = 0.95 if LONG else 0.8  # a few scenes give no exact score
AT_ONCE = 24  # scenes mostly wait


@pytest.mark.heavy
def test_the_first_reason_is_right_and_whichgpu_wakes_nothing(new_machine, new_folder):
    folders = [(new_folder(), new_folder()) for _ in SEEDS]
    with ProcessPoolExecutor(min(AT_ONCE, len(SEEDS)), multiprocessing.get_context("fork")) as pool:
        scenes = list(pool.map(play, map(Scene, SEEDS), folders, [not LONG] * len(SEEDS)))

    for scene in scenes:
        for number, answer in enumerate(scene.answers):
            if not answer.is_right or answer.wrong_certainties:
                print(f"{scene}, answer {number}: {answer}")
    answers = [answer for scene in scenes for answer in scene.answers]
    right = sum(answer.is_right for answer in answers)
    flawless = sum(all(answer.is_right for answer in scene.answers) for scene in scenes)
    certain = sum(reason["certain"] for answer in answers for reason in answer.reasons)
    wrong = sum(len(answer.wrong_certainties) for answer in answers)
    wakes = sum(scene.wakes_by_whichgpu for scene in scenes)
    print(f"The first reason was right in {right} of {len(answers)} answers, and throughout in "
          f"{flawless} of {len(scenes)} scenes. Of {certain} certain reasons, {wrong} were wrong. "
          f"whichgpu woke the card {wakes} times.")
    assert len(answers) > 3 * len(scenes) and right >= LEAST_RIGHT * len(answers)
    assert (wrong, wakes) == (0, 0)
