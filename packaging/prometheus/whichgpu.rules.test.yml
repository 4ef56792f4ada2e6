# promtool test rules whichgpu.rules.test.yml
rule_files: [whichgpu.rules.yml]
evaluation_interval: 1m

tests:
  - name: a card falls off the bus
    interval: 1m
    input_series:
      - {series: 'whichgpu_gpus{instance="a"}', values: 2x9 1x30}
      - {series: 'whichgpu_gpu_active{instance="a",gpu="0000:01:00.0"}', values: 1x40}
      - {series: 'whichgpu_gpu_active{instance="a",gpu="0000:02:00.0"}', values: 0x9 stale}
      - series: 'whichgpu_gpu_supports{instance="a",gpu="0000:02:00.0",api="cuda"}'
        values: 1x9 stale
    alert_rule_test:
      - {eval_time: 11m, alertname: GpuVanished}
      - {eval_time: 30m, alertname: GpuCudaLost}
      - eval_time: 13m
        alertname: GpuVanished
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: "0000:02:00.0"}
            exp_annotations:
              summary: GPU 0000:02:00.0 has vanished from a
              description: Run `whichgpu history --type removed` there, and read the kernel's log.

  - name: an external GPU is unplugged, and another machine is shut down
    interval: 1m
    input_series:
      - {series: 'whichgpu_gpus{instance="a"}', values: 1x9 0x30}
      - {series: 'whichgpu_gpu_active{instance="a",gpu="0000:05:00.0"}', values: 1x9 stale}
      - series: 'whichgpu_gpu_info{instance="a",gpu="0000:05:00.0",kind="external"}'
        values: 1x9 stale
      - {series: 'whichgpu_gpus{instance="b"}', values: 1x9 stale}
      - {series: 'whichgpu_gpu_active{instance="b",gpu="0000:01:00.0"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 30m, alertname: GpuVanished}

  - name: an upgrade leaves the old module loaded, until a reboot
    interval: 1m
    input_series:
      - {series: 'whichgpu_driver_mismatch{instance="a"}', values: 0x9 1x19 0x9}
      - series: 'whichgpu_gpu_supports{instance="a",gpu="0000:01:00.0",api="cuda"}'
        values: 1x9 0x19 1x9
    alert_rule_test:
      - {eval_time: 12m, alertname: GpuDriverMismatch}
      - {eval_time: 20m, alertname: GpuCudaLost}
      - {eval_time: 31m, alertname: GpuDriverMismatch}
      - eval_time: 20m
        alertname: GpuDriverMismatch
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: NVIDIA's kernel module and CUDA library differ on a
              description: Reboot it, or reload the module. `whichgpu doctor` names both versions.

  - name: CUDA stops listing a card on one machine, and hangs on another
    interval: 1m
    input_series:
      - series: 'whichgpu_gpu_supports{instance="a",gpu="0000:01:00.0",api="cuda"}'
        values: 1x9 0x30
      - {series: 'whichgpu_gpu_supports{instance="a",gpu="0000:02:00.0",api="cuda"}', values: 1x40}
      - {series: 'whichgpu_gpu_supports{instance="b",gpu="0000:01:00.0",api="cuda"}', values: 1x40}
      - series: 'whichgpu_runtime_status{instance="b",api="cuda",runtime="CUDA",status="timeout"}'
        values: 0x9 1x30
    alert_rule_test:
      - {eval_time: 12m, alertname: GpuCudaLost}
      - eval_time: 20m
        alertname: GpuCudaLost
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: "0000:01:00.0", api: cuda}
            exp_annotations:
              summary: CUDA has lost GPU 0000:01:00.0 on a
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: critical, instance: b, gpu: "0000:01:00.0", api: cuda}
            exp_annotations:
              summary: CUDA has lost GPU 0000:01:00.0 on b
              description: Run `whichgpu doctor` there.

  - name: a Radeon, a card with a guest, one switched off, and one asleep have lost nothing
    interval: 1m
    input_series:
      - {series: 'whichgpu_gpu_supports{gpu="radeon",api="cuda"}', values: 0x40}
      - {series: 'whichgpu_gpu_supports{gpu="guest",api="cuda"}', values: 1x9 0x30}
      - {series: 'whichgpu_gpu_guest{gpu="guest"}', values: 0x9 1x30}
      - {series: 'whichgpu_gpu_supports{gpu="off",api="cuda"}', values: 1x9 0x30}
      - {series: 'whichgpu_gpu_state{gpu="off",state="off"}', values: 0x9 1x30}
      - {series: 'whichgpu_gpu_supports{gpu="asleep",api="cuda"}', values: 1x40}
      - {series: 'whichgpu_runtime_status{api="cuda",status="deferred"}', values: 1x40}
      - {series: 'whichgpu_runtime_status{api="opencl",status="crashed"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 30m, alertname: GpuCudaLost}

  - name: the file stops being written
    interval: 1m
    input_series:
      - series: 'node_textfile_mtime_seconds{instance="a",file="/var/lib/whichgpu.prom"}'
        values: 0+60x9 540x30
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/var/lib/apt.prom"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 18m, alertname: GpuMetricsStale}
      - eval_time: 30m
        alertname: GpuMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, file: /var/lib/whichgpu.prom}
            exp_annotations:
              summary: GPU metrics on a are no longer being written
              description: Run `whichgpu metrics --output` there by hand, and read its error.

  - name: each sign of a failure, on a card that is named after it
    interval: 1m
    input_series:
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="lost",fault="lost"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="lost",health="failed"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="wake-failed",fault="wake-failed"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="wake-failed",health="failed"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="reset-required",fault="reset-required"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="reset-required",health="failed"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="wedged",fault="wedged"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="wedged",health="failed"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="xid",fault="xid"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="xid",health="failed"}'
        values: 0x9 1x30
    alert_rule_test:
      - {eval_time: 9m, alertname: GpuFailed}
      - {eval_time: 20m, alertname: GpuDegraded}
      - eval_time: 11m
        alertname: GpuFailed
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: lost, fault: lost}
            exp_annotations:
              summary: GPU lost on a has failed (lost)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: critical, instance: a, gpu: wake-failed, fault: wake-failed}
            exp_annotations:
              summary: GPU wake-failed on a has failed (wake-failed)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: critical, instance: a, gpu: reset-required, fault: reset-required}
            exp_annotations:
              summary: GPU reset-required on a has failed (reset-required)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: critical, instance: a, gpu: wedged, fault: wedged}
            exp_annotations:
              summary: GPU wedged on a has failed (wedged)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: critical, instance: a, gpu: xid, fault: xid}
            exp_annotations:
              summary: GPU xid on a has failed (xid)
              description: Run `whichgpu doctor` there.

  - name: each sign of a card that needs attention
    interval: 1m
    input_series:
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="ecc",fault="ecc"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="ecc",health="degraded"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="remap",fault="remap"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="remap",health="degraded"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="thermal",fault="thermal"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="thermal",health="degraded"}'
        values: 0x9 1x30
      - {series: 'whichgpu_gpu_fault{instance="a",gpu="power-brake",fault="power-brake"}', values: 0x9 1x30}
      - series: 'whichgpu_gpu_health{instance="a",gpu="power-brake",health="degraded"}'
        values: 0x9 1x30
    alert_rule_test:
      - {eval_time: 13m, alertname: GpuDegraded}
      - {eval_time: 20m, alertname: GpuFailed}
      - eval_time: 20m
        alertname: GpuDegraded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, gpu: ecc, fault: ecc}
            exp_annotations:
              summary: GPU ecc on a is degraded (ecc)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: warning, instance: a, gpu: remap, fault: remap}
            exp_annotations:
              summary: GPU remap on a is degraded (remap)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: warning, instance: a, gpu: thermal, fault: thermal}
            exp_annotations:
              summary: GPU thermal on a is degraded (thermal)
              description: Run `whichgpu doctor` there.
          - exp_labels: {severity: warning, instance: a, gpu: power-brake, fault: power-brake}
            exp_annotations:
              summary: GPU power-brake on a is degraded (power-brake)
              description: Run `whichgpu doctor` there.

  - name: NVML hangs on one machine, and fails for a mismatch on another
    interval: 1m
    input_series:
      - {series: 'whichgpu_sampler_failing{instance="a"}', values: 0x9 1x30}
      - {series: 'whichgpu_sampler_failing{instance="b"}', values: 0x9 1x30}
      - {series: 'whichgpu_driver_mismatch{instance="b"}', values: 0x9 1x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: GpuSamplerFailing}
      - eval_time: 20m
        alertname: GpuSamplerFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: NVML fails or hangs on a
              description: Run `whichgpu doctor` there.

  - name: a driver blocks the scans, and the GPUs are left out
    interval: 1m
    input_series:
      - {series: 'whichgpu_scans_late{instance="a"}', values: 0x9 1x30}
      - {series: 'whichgpu_gpus{instance="a"}', values: 1x9 stale}
      - {series: 'whichgpu_gpu_active{instance="a",gpu="0000:01:00.0"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 12m, alertname: GpuScansLate}
      - {eval_time: 20m, alertname: GpuVanished}
      - eval_time: 20m
        alertname: GpuScansLate
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: whichgpu cannot read the GPUs of a
              description: A driver may hang. Run `whichgpu doctor` there.

  - name: a new kernel lacks the module; elsewhere one card has it, or works without, or is off
    interval: 4m
    input_series:
      - {series: 'whichgpu_gpu_info{instance="a",gpu="0",kind="bmc",driver="ast"}', values: 1x400}
      - {series: 'whichgpu_gpu_usable{instance="a",gpu="1"}', values: 0x400}
      - {series: 'whichgpu_gpu_info{instance="a",gpu="1",kind="discrete"}', values: 1x400}
      - {series: 'whichgpu_gpu_info{instance="a",gpu="2",kind="discrete"}', values: 1x400}
      - {series: 'whichgpu_gpu_info{instance="b",gpu="1",kind="discrete"}', values: 1x400}
      - series: 'whichgpu_gpu_info{instance="b",gpu="2",kind="discrete",driver="nvidia"}'
        values: 1x400
      - {series: 'whichgpu_gpu_info{instance="c",gpu="1",kind="discrete"}', values: 1x400}
      - {series: 'whichgpu_gpu_usable{instance="c",gpu="1"}', values: 1x400}
      - {series: 'whichgpu_gpu_info{instance="d",gpu="1",kind="discrete"}', values: 1x400}
      - {series: 'whichgpu_gpu_state{instance="d",gpu="1",state="off"}', values: 1x400}
    alert_rule_test:
      - eval_time: 26h
        alertname: GpuDriverMissing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: No card on a has a driver
              description: Run `whichgpu doctor` there.
