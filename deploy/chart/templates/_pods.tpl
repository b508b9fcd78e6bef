{{/* What every role's pods share. Each template takes (dict "root" $ "role" ROLE). */}}

{{- define "dee.name" -}}
{{ .root.Release.Name | trunc 40 | trimSuffix "-" }}-{{ .role }}
{{- end }}

{{- define "dee.selector" -}}
app.kubernetes.io/name: dee
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .role }}
{{- end }}

{{- define "dee.metadata" -}}
name: {{ include "dee.name" . }}
labels:
  {{- include "dee.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* Every manager's address. A standby accepts no links, so a node tries each in turn. */}}
{{- define "dee.managers" -}}
{{- $name := include "dee.name" (dict "root" .root "role" "manager") }}
{{- range $index := until (int .root.Values.manager.replicas) }}
{{- if $index }},{{ end }}{{ $name }}-{{ $index }}.{{ $name }}:7700
{{- end }}
{{- end }}

{{/* The names that its HTTP port answers to: for a manager, its own and its service's in the cluster's DNS. */}}
{{- define "dee.hosts" -}}
{{- $hosts := .root.Values.http.allowHosts }}
{{- if eq .role "manager" }}
{{- $service := include "dee.name" . }}
{{- $namespace := .root.Release.Namespace }}
{{- range $name := list $service (printf "$(POD_NAME).%s" $service) }}
{{- $full := printf "%s.%s.svc" $name $namespace }}
{{- $hosts = concat $hosts (list $name (printf "%s.%s" $name $namespace) $full (printf "%s.%s" $full $.root.Values.clusterDomain)) }}
{{- end }}
{{- end }}
{{- join "," $hosts }}
{{- end }}

{{- define "dee.confinement" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{- define "dee.pod" -}}
{{- $values := .root.Values }}
{{- $own := index $values .role }}
{{- $leased := has .role (list "manager" "conceptual") }}
{{- $repository := required "set image.repository to where you pushed the server's image" $values.image.repository }}
{{- $image := printf "%s:%s" $repository (toString ($values.image.tag | default .root.Chart.AppVersion)) }}
{{- $secrets := dict }}
{{- if $leased }}
{{- $_ := set $secrets "store" (required "secrets.store must name a secret" $values.secrets.store) }}
{{- else if and (eq .role "gateway") $values.secrets.tls }}
{{- $_ := set $secrets "tls" $values.secrets.tls }}
{{- end -}}
metadata:
  labels:
    {{- include "dee.selector" . | nindent 4 }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
spec:
  automountServiceAccountToken: false
  # Kubernetes would otherwise set variables that begin DEE_, which are read as options.
  enableServiceLinks: false
  # On SIGTERM a dynamic node hands its zones to the others before it ends.
  terminationGracePeriodSeconds: 60
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: { type: RuntimeDefault }
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  nodeSelector: {{ toJson (default dict $own.nodeSelector) }}
  tolerations: {{ toJson (default list $own.tolerations) }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      # A standby is no use on the host that it stands by for.
      whenUnsatisfiable: {{ ternary "DoNotSchedule" "ScheduleAnyway" $leased }}
      labelSelector:
        matchLabels:
          {{- include "dee.selector" . | nindent 10 }}
      # A host that this pod may not run on would otherwise count as the emptiest, and keep it off all the others.
      nodeTaintsPolicy: Honor
      # Pods that a rollout is about to remove do not count either.
      matchLabelKeys: [{{ ternary "controller-revision-hash" "pod-template-hash" (eq .role "manager") }}]
  initContainers:
    # Only this container sees the cluster secret. The node gets a credential for its own role.
    - name: credential
      image: {{ quote $image }}
      args: [credential, {{ .role }}, /run/dee/{{ .role }}.pem, --secret-file=/etc/dee/cluster/secret]
      resources:
        {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        {{- include "dee.confinement" . | nindent 8 }}
      volumeMounts:
        - { name: cluster, mountPath: /etc/dee/cluster, readOnly: true }
        - { name: credential, mountPath: /run/dee }
  containers:
    - name: dee
      image: {{ quote $image }}
      args:
        - node
        - {{ .role }}
        - --name=$(POD_NAME)
        - --credential=/run/dee/{{ .role }}.pem
        - --bind=0.0.0.0:7700
        {{- if $own.hostPort }}
        - --advertise=$(HOST_IP):{{ $own.hostPort }}
        {{- else }}
        - --advertise=$(POD_IP)
        {{- end }}
        - --http=0.0.0.0:8080
        {{- with include "dee.hosts" . }}
        - {{ printf "--allow-host=%s" . | quote }}
        {{- end }}
        {{- range $values.http.trustedProxies }}
        - {{ printf "--trusted-proxy=%s" . | quote }}
        {{- end }}
        - --log-format=json
        {{- if ne .role "manager" }}
        - --join={{ include "dee.managers" . }}
        {{- end }}
        {{- if $leased }}
        - --store-file=/etc/dee/store/url
        {{- end }}
        {{- if eq .role "gateway" }}
        - --listen=0.0.0.0:7777
        - --web=0.0.0.0:8000
        - {{ printf "--advertise-webtransport=%s:%v" $own.web.playHost $own.service.port | quote }}
        {{- with $own.web.url }}
        - {{ printf "--advertise-web=%s" . | quote }}
        {{- end }}
        {{- range $values.http.allowOrigins }}
        - {{ printf "--allow-origin=%s" . | quote }}
        {{- end }}
        {{- end }}
        {{- if $secrets.tls }}
        - --tls-cert=/etc/dee/tls/tls.crt
        - --tls-key=/etc/dee/tls/tls.key
        {{- end }}
      env:
        - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
        - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
        {{- if $own.hostPort }}
        - { name: HOST_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
        {{- end }}
      ports:
        - { name: links, containerPort: 7700 }
        - { name: http, containerPort: 8080 }
        {{- if eq .role "gateway" }}
        - { name: play, containerPort: 7777, protocol: UDP{{ with $own.hostPort }}, hostPort: {{ . }}{{ end }} }
        - { name: web, containerPort: 8000 }
        {{- end }}
      startupProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 2
        failureThreshold: 150
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 5
        timeoutSeconds: 2
      readinessProbe:
        # A standby never passes /readyz, which would stall every rollout and eviction.
        httpGet: { path: {{ ternary "/healthz" "/readyz" $leased }}, port: http }
        periodSeconds: 5
        timeoutSeconds: 2
        # Longer than a dynamic node's failover, so that the service does not drop a gateway's players during one.
        failureThreshold: 6
      {{- if eq .role "gateway" }}
      lifecycle:
        # The service must stop sending to it before its players dial again.
        preStop: { sleep: { seconds: 10 } }
      {{- end }}
      resources:
        {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        {{- include "dee.confinement" . | nindent 8 }}
      volumeMounts:
        - { name: credential, mountPath: /run/dee, readOnly: true }
        {{- range $name, $_ := $secrets }}
        - { name: {{ $name }}, mountPath: /etc/dee/{{ $name }}, readOnly: true }
        {{- end }}
  volumes:
    - { name: credential, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
    {{- $_ := set $secrets "cluster" (required "secrets.cluster must name a secret" $values.secrets.cluster) }}
    {{- range $name, $secret := $secrets }}
    - { name: {{ $name }}, secret: { secretName: {{ quote $secret }}, defaultMode: 0440 } }
    {{- end }}
{{- end }}
