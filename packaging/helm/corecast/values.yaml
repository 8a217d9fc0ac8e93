image:
  # Required: where you pushed the image of packaging/Dockerfile.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullSecrets: []

# A Secret of yours. Its keys `read` and `write` each hold a token.
tokenSecret: corecast-tokens

server:
  enabled: true
  # More than one takes ClickHouse.
  replicas: 1
  # For --memory. The container's limit is half as much again.
  memoryMiB: 1024
  cpuRequest: 500m
  # Such as ["--retention", "14d"].
  flags: []
  volume:
    # --disk-limit is four fifths of this.
    sizeGiB: 20
    storageClass: ""
  clickhouse:
    # With any URL here, no volume is claimed.
    urls: []
    cluster: ""
    database: corecast
    user: default
    # A Secret with the key `password`.
    passwordSecret: ""
  nodeSelector: {}
  tolerations: []

agent:
  enabled: true
  # By default, this release's server.
  serverUrl: ""
  # Such as ["--label", "cluster=east"].
  flags: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
