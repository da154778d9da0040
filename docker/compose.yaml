# A whole live site on one machine, with simulated cameras. docs/deployment.md says how to start it.
name: crosscam

x-service: &service
  restart: unless-stopped
  logging: {driver: local}

x-crosscam: &crosscam
  <<: *service
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  init: true
  stop_grace_period: 45s
  # The folder, not the file, so that an editor that replaces the file is noticed.
  volumes: ["./site:/site:ro"]

services:
  worker:
    <<: *crosscam
    command: [worker, /site/site.yaml, --spool, /spool, --host, 0.0.0.0]
    environment:
      CROSSCAM_METRICS_TOKEN: ${CROSSCAM_METRICS_TOKEN:?see docs/deployment.md}
    volumes: ["./site:/site:ro", "spool:/spool"]
    deploy: {replicas: 2}
    depends_on:
      kafka: {condition: service_healthy}

  matcher:
    <<: *crosscam
    command: [matcher, /site/site.yaml, --host, 0.0.0.0]
    environment:
      CROSSCAM_METRICS_TOKEN: ${CROSSCAM_METRICS_TOKEN:?see docs/deployment.md}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8002/readyz')"]
      interval: 10s
      start_period: 60s
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  dashboard:
    <<: *crosscam
    command: [serve, /site/site.yaml, --host, 0.0.0.0]
    environment:
      CROSSCAM_TOKEN: ${CROSSCAM_TOKEN:?see docs/deployment.md}
      CROSSCAM_METRICS_TOKEN: ${CROSSCAM_METRICS_TOKEN:?see docs/deployment.md}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      matcher: {condition: service_healthy}

  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 30s
      start_period: 60s

  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: crosscam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crosscam]
      interval: 5s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [metrics_token]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/deployment.md}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

  # Remove these two once the site file names real cameras.
  rtsp:
    <<: *service
    image: bluenviron/mediamtx:1.15.0
  cameras:
    <<: *crosscam
    build: {context: .., dockerfile: docker/Dockerfile, target: simulator}
    command: [simulate, cameras, "rtsp://rtsp:8554"]
    depends_on: [rtsp]

secrets:
  metrics_token: {environment: CROSSCAM_METRICS_TOKEN}

volumes: {kafka: {}, postgres: {}, prometheus: {}, spool: {}}
