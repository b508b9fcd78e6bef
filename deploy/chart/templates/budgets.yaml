{{- /* Evictions take one pod of a role at a time, which leaves a standby or a peer to take over. */}}
{{- range $role := list "manager" "conceptual" "dynamic" "gateway" "brain" }}
{{- $it := dict "root" $ "role" $role }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "dee.selector" $it | nindent 6 }}
{{- end }}
