apiVersion: 1
providers:
  - name: crosscam
    type: file
    options: {path: /etc/grafana/dashboards}
