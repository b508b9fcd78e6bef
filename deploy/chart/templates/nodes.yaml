{{- /* The roles that join a manager. */}}
{{- range $role := list "conceptual" "dynamic" "gateway" "brain" }}
{{- $it := dict "root" $ "role" $role }}
{{- $own := index $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $own) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  minReadySeconds: 10
  strategy:
    # A new pod is there to take over before an old one goes.
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "dee.selector" $it | nindent 6 }}
  template:
    {{- include "dee.pod" $it | nindent 4 }}
{{- end }}
