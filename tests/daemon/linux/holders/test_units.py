"""A job names its Slurm job, container or service."""
from harness import until
from harness.jobs import Nvidia

ID = "3f2a9c1b04de" + 52 * "0"
USER = "/user.slice/user-1000.slice"
UNITS = {
    "0::/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0": "slurm:4711",
    "5:pids:/system.slice/slurmd.service\n4:devices:/slurm/uid_1000/job_12/step_batch": "slurm:12",
    f"0::/system.slice/docker-{ID}.scope": "docker:3f2a9c1b04de",
    f"3:cpu:/docker/{ID}/system.slice/inner.service": "docker:3f2a9c1b04de",
    f"0::{USER}/user@1000.service/user.slice/libpod-{ID}.scope/container": "podman:3f2a9c1b04de",
    f"0::/kubepods.slice/kubepods-pod1.slice/cri-containerd-{ID}.scope": "container:3f2a9c1b04de",
    "0::/lxc.payload.lab/init.scope": "lxc:lab",
    "0::/system.slice/ollama.service": "ollama.service",
    f"0::{USER}/user@1000.service/app.slice/jupyter.service": "jupyter.service",
    f"0::{USER}/user@1000.service/app.slice/job_1": None,
    f"0::{USER}/session-3.scope": None,
    "0::/": None,
}


def test_units(server, start):
    nvidia = Nvidia(server, server.chips)
    expected = {}
    for groups, unit in UNITS.items():
        job = nvidia.start_job(server.cards[0])
        server.write(f"/proc/{job.pid}/cgroup", groups)
        expected[job.pid] = unit
    unopened = server.start_process("listed")
    server.write(f"/proc/{unopened.pid}/cgroup", "0::/system.slice/vllm.service")
    nvidia.list(server.cards[0], unopened.pid)
    expected[unopened.pid] = "vllm.service"

    daemon = start(server)
    until(lambda: {each["pid"]: each["unit"] for each in daemon.json("who")} == expected)
    assert "slurm:4711" in daemon.run("who").stdout
    assert "ollama" not in daemon.run("report").stdout
