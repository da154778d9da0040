global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: crosscam
    authorization:
      credentials_file: /run/secrets/metrics_token
    dns_sd_configs:
      - {names: [dashboard], type: A, port: 8000}
      - {names: [worker], type: A, port: 8001}
      - {names: [matcher], type: A, port: 8002}
