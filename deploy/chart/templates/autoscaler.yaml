{{- /* Adds and removes dynamic nodes and gateways. The manager spreads zones and regions over whichever there are. */}}
{{- range $role := list "dynamic" "gateway" }}
{{- $it := dict "root" $ "role" $role }}
{{- $own := index $.Values $role }}
{{- if $own.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "dee.name" $it }} }
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $own.autoscaling.cpuPercent }} }
  behavior:
    scaleDown:
      # One at a time, so that a node's zones or players never go to another that is leaving.
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
{{- end }}
{{- end }}
