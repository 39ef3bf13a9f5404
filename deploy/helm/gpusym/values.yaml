# deployment: replicas in front of the Parca at parca.address, or on their own if that is empty.
# sidecar: one pod that holds both Parca and gpusym.
mode: deployment
replicas: 2

image:
  repository: gpusym
  tag: ""  # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

parca:
  address: ""  # HOST:PORT, in deployment mode.
  tls: false
  tokenSecret: ""  # A Secret whose key `token` is sent to Parca.
  # In sidecar mode:
  image: ghcr.io/parca-dev/parca:v0.28.0
  args: []
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}

auth:
  # A Secret whose key `token` holds the accepted bearer tokens, one to a line. If empty, the chart makes one.
  tokenSecret: ""
  allowUnauthenticated: false  # Ask for no token at all.

tls:
  secret: ""  # A kubernetes.io/tls Secret, for both ports.
  requireClientCertificate: false  # Signed by that Secret's ca.crt.

# Any other flag of `gpusym serve`, without its dashes. A list repeats the flag.
#   gpu: h100
#   debuginfod: [https://debuginfod.example.com]
flags: {}

# Uploaded binaries, spooled profiles, and work that waits for Parca.
data:
  # A PersistentVolumeClaim, ReadWriteMany if replicas share it. If empty, each pod has a folder that ends with it.
  claim: ""
  sizeLimit: 10Gi

binaries:
  claim: ""  # A PersistentVolumeClaim of cubins and programs, which all replicas read.

# The server's memory budget is half of the limit.
resources:
  requests: {cpu: "1", memory: 2Gi}
  limits: {memory: 2Gi}

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCpuPercent: 70

service:
  type: ClusterIP
  annotations: {}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
