store: postgresql://crosscam:${POSTGRES_PASSWORD}@postgres:5432/crosscam
kafka:
  servers: kafka:9092
cameras:
  west-end:
    source: rtsp://rtsp:8554/west-end
  library:
    source: rtsp://rtsp:8554/library
  market:
    source: rtsp://rtsp:8554/market
  station:
    source: rtsp://rtsp:8554/station
