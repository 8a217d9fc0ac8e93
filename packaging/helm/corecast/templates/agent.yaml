{{- $agent := .Values.agent }}
{{- if $agent.enabled }}
{{- if not (or $agent.serverUrl .Values.server.enabled) }}
{{- fail "The agent has no server. Set agent.serverUrl, or server.enabled." }}
{{- end }}
{{- $url := $agent.serverUrl | default (printf "http://%s-server:4040" (include "corecast.name" .)) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "corecast.name" . }}-agent
  labels: {{- include "corecast.labels" (list . "agent") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "corecast.labels" (list . "agent") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "corecast.labels" (list . "agent") | nindent 8 }}
    spec:
      {{- include "corecast.pod" (list . $agent) | nindent 6 }}
      hostPID: true
      containers:
        - name: agent
          image: {{ include "corecast.image" . }}
          args:
            - agent
            - {{ print "--server=" $url | quote }}
            - --host=$(NODE_NAME)
            - --host-root=/proc/1/root
            - --spool=/var/lib/corecast-agent/spool
            {{- range $agent.flags }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- include "corecast.secret" (list "CORECAST_TOKEN" .Values.tokenSecret "write") | nindent 12 }}
          resources: {{ toJson $agent.resources }}
          securityContext:
            # On cgroup v2, Kubernetes gives the host's cgroup namespace to no other container.
            privileged: true
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: spool, mountPath: /var/lib/corecast-agent}
      volumes:
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - {name: spool, emptyDir: {}}
{{- end }}
