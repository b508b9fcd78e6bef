{{- /* Adds and removes dynamic nodes. The manager spreads the zones over whichever there are. */}}
{{- if .Values.dynamic.autoscaling.enabled }}
{{- $it := dict "root" $ "role" "dynamic" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "dee.name" $it }} }
  minReplicas: {{ .Values.dynamic.replicas }}
  maxReplicas: {{ .Values.dynamic.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .Values.dynamic.autoscaling.cpuPercent }} }
  behavior:
    scaleDown:
      # One at a time, so that a node never drains into another that is leaving.
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
{{- end }}
