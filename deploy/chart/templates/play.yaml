{{- /* Where players connect. */}}
{{- $it := dict "root" $ "role" "gateway" }}
{{- $service := .Values.gateway.service }}
apiVersion: v1
kind: Service
metadata:
  {{- include "dee.metadata" $it | nindent 2 }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  # Saves a hop, and lets a gateway see each player's own address.
  externalTrafficPolicy: Local
  {{- end }}
  selector:
    {{- include "dee.selector" $it | nindent 4 }}
  ports:
    - { name: play, protocol: UDP, port: {{ $service.port }}, targetPort: play }
