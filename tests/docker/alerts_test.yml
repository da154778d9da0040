# For `promtool test rules`.
rule_files: [../../docker/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a sound site raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="crosscam", instance="w"}', values: 1x20}
      - {series: 'crosscam_failures_total{instance="w", part="kafka"}', values: 0x8 3x11}
      - {series: 'crosscam_records_lost_total{reason="spool_full"}', values: 7x20}
      - {series: 'crosscam_sightings_total{camera="a"}', values: 0+9x20}
      - {series: 'crosscam_sightings_stored_total{district="0"}', values: 0+9x20}
      - {series: 'crosscam_site_cameras{instance="w"}', values: 1x20}
      - {series: 'crosscam_site_file_valid{instance="w"}', values: 1x20}
      - {series: 'crosscam_camera_state{camera="a", state="watching"}', values: 1x20}
      - {series: 'crosscam_camera_state{camera="a", state="down"}', values: 0x20}
      - {series: 'crosscam_frames_examined_total{instance="w"}', values: 0+240x20}
      - {series: 'crosscam_frames_skipped_total{instance="w"}', values: 0+2x20}
      - {series: 'crosscam_consumer_lag_records{district="0"}', values: 40x20}
      - {series: 'crosscam_records_refused_total{reason="repeated"}', values: 0+1x20}
      - {series: 'crosscam_travel_time_seconds{source="a", target="b", period="usual"}', values: 40x20}
      - {series: 'crosscam_travel_time_seconds{source="a", target="b", period="recent"}', values: 90x20}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: every fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="crosscam", instance="m"}', values: 0x20}
      - {series: 'up{job="crosscam", instance="w"}', values: 1x9 stale}
      - {series: 'crosscam_wrong_clock_seconds{district="0", camera="a"}', values: -3600x20}
      - {series: 'crosscam_failures_total{instance="w", part="kafka"}', values: 0+5x20}
      - {series: 'crosscam_records_lost_total{reason="spool_full"}', values: 0+1x20}
      - {series: 'crosscam_sightings_total{camera="a"}', values: 0+9x20}
      - {series: 'crosscam_site_cameras{instance="w"}', values: 3x20}
      - {series: 'crosscam_site_file_valid{instance="w"}', values: 0x20}
      - {series: 'crosscam_camera_state{camera="a", state="frozen"}', values: 1x20}
      - {series: 'crosscam_frames_examined_total{instance="w"}', values: 0+120x20}
      - {series: 'crosscam_frames_skipped_total{instance="w"}', values: 0+120x20}
      - {series: 'crosscam_consumer_lag_records{district="0"}', values: 50000x20}
      - {series: 'crosscam_records_refused_total{reason="malformed"}', values: 0+1x20}
      - {series: 'crosscam_travel_time_seconds{source="a", target="b", period="usual"}', values: 40x20}
      - {series: 'crosscam_travel_time_seconds{source="a", target="b", period="recent"}', values: 200x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="CrosscamProcessDown"}'}
          - {value: 1, labels: '{alertname="CrosscamPartFailing"}'}
          - {value: 1, labels: '{alertname="CrosscamRecordsLost"}'}
          - {value: 1, labels: '{alertname="CrosscamNoMatcher"}'}
          - {value: 1, labels: '{alertname="CrosscamCamerasWithoutWorker"}'}
          - {value: 1, labels: '{alertname="CrosscamCameraNotWatched"}'}
          - {value: 1, labels: '{alertname="CrosscamWorkerOverloaded"}'}
          - {value: 1, labels: '{alertname="CrosscamMatcherBehind"}'}
          - {value: 1, labels: '{alertname="CrosscamRecordsRefused"}'}
          - {value: 1, labels: '{alertname="CrosscamProcessGone"}'}
          - {value: 1, labels: '{alertname="CrosscamWrongClock"}'}
          - {value: 1, labels: '{alertname="CrosscamSiteFileRefused"}'}
          - {value: 1, labels: '{alertname="CrosscamRouteSlow"}'}
    alert_rule_test:
      - alertname: CrosscamCamerasWithoutWorker
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker has 2 of the site's cameras."}
