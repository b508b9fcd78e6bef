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
  {{- if .Values.secrets.tls }}
  # The players' API keeps a player on one gateway.
  sessionAffinity: ClientIP
  {{- end }}
  selector:
    {{- include "dee.selector" $it | nindent 4 }}
  ports:
    - { name: play, protocol: UDP, port: {{ $service.port }}, targetPort: play }
    {{- if .Values.secrets.tls }}
    - { name: web, protocol: TCP, port: {{ .Values.gateway.web.port }}, targetPort: web }
    {{- else }}
---
# Plain HTTP would show passwords to the network, so this is not public.
apiVersion: v1
kind: Service
metadata:
  {{- include "dee.metadata" (dict "root" $ "role" "web") | nindent 2 }}
spec:
  selector:
    {{- include "dee.selector" $it | nindent 4 }}
  ports:
    - { name: web, protocol: TCP, port: 80, targetPort: web }
    {{- end }}
