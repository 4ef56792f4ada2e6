"""A command that would start its job without the GPU is refused, with the form that works."""
import shutil
import subprocess

import pytest
from harness import until
from harness.client import Recorder

REFUSED = [
    "sudo python", "sudo -u Eve python -E", "nice -n 5 env A=b /bin/sudo python", "doas python",
    "su - ana -c python", "systemd-run --user python", "screen -S lab -X screen python",
    "docker run --gpus all image", "docker run -e CUDA_VISIBLE_DEVICES=0 image",
    "docker run --name x -itd -e CUDA_VISIBLE_DEVICES image", "sudo -E podman exec box python",
    "apptainer exec --nv --cleanenv a.sif python", "singularity run -C a.sif",
]
ALLOWED = [
    "sudo -E python", "sudo -u ana --preserve-env=CUDA_VISIBLE_DEVICES python", "su ana -c python",
    "systemd-run --user --scope python", "screen -dmS lab python", "docker build .",
    "docker run --rm --gpus all -e CUDA_VISIBLE_DEVICES image python -d data",
    "apptainer exec --nv -B /data a.sif python -e", "nice python sudo",
]


def test_launchers_that_drop_the_environment(server, start):
    daemon = start(server.install_libraries())
    for name in "sudo su systemd-run screen docker apptainer python".split():
        env = Recorder(daemon.folder, name).env
    for command in REFUSED:
        assert "Use: " in daemon.run("run", *command.split(), env=env, status=125).stderr
    for command in ALLOWED:
        daemon.run("run", *command.split(), env=env)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_tmux_gets_the_card_unless_its_server_is_running(server, start):
    daemon = start(server.install_libraries())
    tmux, got = ["tmux", "-S", daemon.folder / "tmux", "-f", "/dev/null"], daemon.folder / "got"
    new = [*tmux, "new", "-d", f"printenv CUDA_VISIBLE_DEVICES >{got}; cat"]
    try:
        daemon.run("run", "--idle", *new, env={"LD_PRELOAD": None})
        until(lambda: got.exists() and got.read_text().strip() == server.chips[0].uuid)
        assert len(daemon.json("who", "--claims")) == 1
        assert "tmux new -d 'whichgpu run" in daemon.run("run", *new, status=125).stderr
    finally:
        subprocess.run([*tmux, "kill-server"])
