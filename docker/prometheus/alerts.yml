groups:
  - name: crosscam
    rules:
      - alert: CrosscamProcessDown
        expr: up{job="crosscam"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} can't be scraped."}

      # A container that has stopped leaves DNS, and so has no `up` at all.
      - alert: CrosscamProcessGone
        expr: (count(up{job="crosscam"}) or vector(0)) < count(up{job="crosscam"} offset 10m)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Only {{ $value }} processes are left, which is fewer than ten minutes ago."}

      - alert: CrosscamPartFailing
        expr: increase(crosscam_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.part }} of {{ $labels.instance }} keeps failing. See its log."}

      - alert: CrosscamRecordsLost
        expr: sum by (reason) (increase(crosscam_records_lost_total[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: "Records are being lost: {{ $labels.reason }}."}

      - alert: CrosscamNoMatcher
        expr: sum(rate(crosscam_sightings_total[5m])) > 0 unless sum(rate(crosscam_sightings_stored_total[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Workers see vehicles, and no matcher stores them."}

      - alert: CrosscamCamerasWithoutWorker
        expr: max(crosscam_site_cameras) - (count(count by (camera) (crosscam_camera_state)) or vector(0)) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No worker has {{ $value }} of the site's cameras."}

      - alert: CrosscamCameraNotWatched
        expr: max by (camera, state) (crosscam_camera_state{state=~"down|frozen|moved"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.camera }} is {{ $labels.state }}."}

      - alert: CrosscamWorkerOverloaded
        expr: |
          sum by (instance) (rate(crosscam_frames_skipped_total[5m]))
            > 0.1 * sum by (instance) (rate(crosscam_frames_examined_total[5m]))
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} skips frames. Add cores or workers."}

      - alert: CrosscamMatcherBehind
        expr: max by (district) (crosscam_consumer_lag_records) > 10000
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The matcher of district {{ $labels.district }} is behind."}

      - alert: CrosscamRecordsRefused
        expr: sum by (reason) (increase(crosscam_records_refused_total{reason=~"malformed|over_limit"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Records have gone to the dead-letter topic: {{ $labels.reason }}."}

      - alert: CrosscamWrongClock
        expr: max by (camera) (crosscam_wrong_clock_seconds)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.camera }} is {{ $value }} s ahead of the others. Check its clock."}

      - alert: CrosscamSiteFileRefused
        expr: crosscam_site_file_valid == 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has refused the edited site file. See its log."}

      - alert: CrosscamRouteSlow
        expr: |
          max by (source, target) (crosscam_travel_time_seconds{period="recent"})
            > 30 + 2 * max by (source, target) (crosscam_travel_time_seconds{period="usual"})
        for: 5m
        labels: {severity: info}
        annotations: {summary: "{{ $labels.source }} to {{ $labels.target }} takes {{ $value }} s, far above its usual time."}
