image:
  # Required: where you pushed the image of deploy/Dockerfile.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullSecrets: []

# Secrets that you make before installing. Pods read them as files.
secrets:
  # Key `secret`: the cluster secret. Each pod makes its role's credential from it, and the node sees only that.
  cluster: dee-cluster
  # Key `url`: the postgres:// URL. Other keys appear beside it, for `sslrootcert=/etc/dee/store/ca.crt`.
  store: dee-store
  # A kubernetes.io/tls secret with the players' certificate. If empty, players pin the fingerprint of a key
  # that is kept in the database.
  tls: ""

# Port 8080 of every pod serves metrics, and a manager's also serves the console and the API.
http:
  # Names to answer to, such as an ingress's. Addresses, localhost and the managers' own DNS names always work.
  allowHosts: []
  # Address ranges of proxies whose X-Forwarded-For is believed.
  trustedProxies: []
  # Other sites whose pages may connect to the world or embed it, such as https://games.example.com.
  allowOrigins: []

# The end of the cluster's DNS names.
clusterDomain: cluster.local

# The resources are a start for a few thousand players; see docs/operations.md.
# Every role also takes nodeSelector and tolerations.

manager:
  # One serves and the others stand by.
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }

conceptual:
  # One serves and the others stand by.
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 4Gi }

gateway:
  # The least, while the autoscaler is on.
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 512Mi }
    limits: { memory: 2Gi }
  autoscaling:
    enabled: true
    maxReplicas: 48
    # Of the CPU request. A gateway sheds detail from 65% of a core, and queues newcomers from 80%.
    cpuPercent: 55
  # If players can reach your hosts' own addresses, a UDP port on them. Each gateway then serves a region, and its
  # players bypass the service. That allows one gateway on a host, and the `restricted` pod security standard forbids it.
  hostPort: 0
  service:
    type: LoadBalancer
    port: 7777
    annotations: {}
  # The game in a browser. With secrets.tls it is HTTPS on this port of the service above. Without that it is plain
  # HTTP, and only inside the cluster, for an ingress that adds TLS: see docs/operations.md.
  web:
    port: 443
    # The public name or address of the service above, if the page has another, as it does behind an ingress.
    playHost: ""
    # Where players reach the page, such as https://play.example.com. The native client signs in with a provider there.
    url: ""

brain:
  # They share the creatures. A game with none needs none.
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 2Gi }

dynamic:
  # The least, while the autoscaler is on.
  replicas: 3
  resources:
    requests: { cpu: "1", memory: 512Mi }
    limits: { memory: 2Gi }
  autoscaling:
    enabled: true
    maxReplicas: 32
    # Of the CPU request. A node steps on one thread, so leave that request at one core.
    cpuPercent: 60
