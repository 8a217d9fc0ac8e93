{{- $server := .Values.server }}
{{- $clickhouse := $server.clickhouse }}
{{- if $server.enabled }}
{{- if and (gt (int $server.replicas) 1) (not $clickhouse.urls) }}
{{- fail "Servers can't share a volume. Set server.replicas to 1, or give server.clickhouse.urls." }}
{{- end }}
apiVersion: apps/v1
kind: {{ if $clickhouse.urls }}Deployment{{ else }}StatefulSet{{ end }}
metadata:
  name: {{ include "corecast.name" . }}-server
  labels: {{- include "corecast.labels" (list . "server") | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  selector:
    matchLabels: {{- include "corecast.labels" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "corecast.labels" (list . "server") | nindent 8 }}
    spec:
      {{- include "corecast.pod" (list . $server) | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: {{ include "corecast.image" . }}
          args:
            - serve
            - --listen=0.0.0.0:4040
            - --memory={{ int $server.memoryMiB }}MiB
            {{- if $clickhouse.urls }}
            {{- range $clickhouse.urls }}
            - {{ print "--clickhouse=" . | quote }}
            {{- end }}
            {{- with $clickhouse.cluster }}
            - {{ print "--clickhouse-cluster=" . | quote }}
            {{- end }}
            - {{ print "--clickhouse-database=" $clickhouse.database | quote }}
            - {{ print "--clickhouse-user=" $clickhouse.user | quote }}
            {{- else }}
            # Not the volume's top, which may have a lost+found.
            - --data=/var/lib/corecast/store
            - --disk-limit={{ div (mul $server.volume.sizeGiB 1024 4) 5 }}MiB
            {{- end }}
            {{- range $server.flags }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "corecast.secret" (list "CORECAST_READ_TOKEN" .Values.tokenSecret "read") | nindent 12 }}
            {{- include "corecast.secret" (list "CORECAST_WRITE_TOKEN" .Values.tokenSecret "write") | nindent 12 }}
            {{- with $clickhouse.passwordSecret }}
            {{- include "corecast.secret" (list "CORECAST_CLICKHOUSE_PASSWORD" . "password") | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 4040}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: {{ quote $server.cpuRequest }}, memory: {{ int $server.memoryMiB }}Mi}
            limits: {memory: {{ div (mul $server.memoryMiB 3) 2 }}Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $clickhouse.urls }}
            - {name: data, mountPath: /var/lib/corecast}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
  {{- if not $clickhouse.urls }}
  serviceName: {{ include "corecast.name" . }}-server
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $server.volume.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ int $server.volume.sizeGiB }}Gi}
  {{- end }}
{{- end }}
