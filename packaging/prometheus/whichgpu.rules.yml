# Alerts on the output of `whichgpu metrics`. A loss is remembered for a day.
groups:
  - name: whichgpu
    rules:
      # Only while the machine still reports, and not for hardware that is made to be unplugged.
      - alert: GpuVanished
        expr: |
          max_over_time(whichgpu_gpu_active[1d])
          unless whichgpu_gpu_active
          unless on (job, instance, gpu)
            max_over_time(whichgpu_gpu_info{kind=~"external|display"}[1d])
          and on (job, instance) whichgpu_gpus
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} has vanished from {{ $labels.instance }}
          description: Run `whichgpu history --type removed` there, and read the kernel's log.

      - alert: GpuDriverMismatch
        expr: whichgpu_driver_mismatch == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: NVIDIA's kernel module and CUDA library differ on {{ $labels.instance }}
          description: Reboot it, or reload the module. `whichgpu doctor` names both versions.

      # A GPU keeps its last known capabilities while the probe fails, hence the second test.
      # One that has vanished, is off or is with a guest does not count, nor does a mismatch.
      - alert: GpuCudaLost
        expr: |
          max_over_time(whichgpu_gpu_supports{api="cuda"}[1d]) == 1
          and (
            whichgpu_gpu_supports == 0
            or
            whichgpu_gpu_supports and on (job, instance, api)
              whichgpu_runtime_status{status=~"denied|failed|crashed|timeout"} == 1
          )
          unless on (job, instance, gpu) whichgpu_gpu_state{state="off"} == 1
          unless on (job, instance, gpu) whichgpu_gpu_guest == 1
          unless on (job, instance) whichgpu_driver_mismatch == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: CUDA has lost GPU {{ $labels.gpu }} on {{ $labels.instance }}
          description: Run `whichgpu doctor` there.

      # It needs no memory of better days, so it fires for as long as this lasts.
      - alert: GpuDriverMissing
        expr: |
          count by (job, instance) (
            whichgpu_gpu_info{kind="discrete"}
            unless on (job, instance, gpu) whichgpu_gpu_state{state="off"} == 1
            unless on (job, instance, gpu) whichgpu_gpu_cordoned == 1
          )
          unless on (job, instance) whichgpu_gpu_info{kind="discrete", driver!=""}
          unless on (job, instance) (
            whichgpu_gpu_info{kind="discrete"} and on (job, instance, gpu) whichgpu_gpu_usable == 1
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No card on {{ $labels.instance }} has a driver
          description: Run `whichgpu doctor` there.

      # node_exporter serves the last file for ever, which would silence the alerts above.
      - alert: GpuMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?whichgpu\\.prom"} > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: GPU metrics on {{ $labels.instance }} are no longer being written
          description: Run `whichgpu metrics --output` there by hand, and read its error.

      # A series for each sign, so that the alert names it.
      - alert: GpuFailed
        expr: |
          whichgpu_gpu_fault == 1
          and on (job, instance, gpu) whichgpu_gpu_health{health="failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has failed ({{ $labels.fault }})
          description: Run `whichgpu doctor` there.

      - alert: GpuDegraded
        expr: |
          whichgpu_gpu_fault == 1
          and on (job, instance, gpu) whichgpu_gpu_health{health="degraded"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} is degraded ({{ $labels.fault }})
          description: Run `whichgpu doctor` there.

      # While it fails, the two alerts above cannot see new faults of NVIDIA's cards.
      - alert: GpuSamplerFailing
        expr: whichgpu_sampler_failing == 1 unless on (job, instance) whichgpu_driver_mismatch == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: NVML fails or hangs on {{ $labels.instance }}
          description: Run `whichgpu doctor` there.

      # The GPUs' series are left out meanwhile, which silences the alerts on them.
      - alert: GpuScansLate
        expr: whichgpu_scans_late == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: whichgpu cannot read the GPUs of {{ $labels.instance }}
          description: A driver may hang. Run `whichgpu doctor` there.
