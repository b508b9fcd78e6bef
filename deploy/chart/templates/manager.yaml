{{- /* The managers. They keep nothing, and are a StatefulSet only so that each has a name to dial. */}}
{{- $it := dict "root" $ "role" "manager" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ include "dee.name" $it }}
  replicas: {{ .Values.manager.replicas }}
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "dee.selector" $it | nindent 6 }}
  template:
    {{- include "dee.pod" $it | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "dee.selector" $it | nindent 4 }}
  ports:
    - { name: links, port: 7700, targetPort: links }
