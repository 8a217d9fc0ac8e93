{{/* Short enough for a StatefulSet's pods to carry it in their labels. */}}
{{- define "corecast.name" -}}
{{- $name := ternary .Release.Name (printf "%s-corecast" .Release.Name) (contains "corecast" .Release.Name) -}}
{{- $name | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{/* Takes the top context and the component. */}}
{{- define "corecast.labels" -}}
app.kubernetes.io/name: corecast
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "corecast.image" -}}
{{- $repository := required "Set image.repository to where you pushed the image." .Values.image.repository -}}
{{- printf "%s:%v" $repository (.Values.image.tag | default .Chart.AppVersion) | quote -}}
{{- end }}

{{/* A variable from a Secret. Takes the variable, the Secret and its key. */}}
{{- define "corecast.secret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{/* What both pods have. Takes the top context and the component's values. */}}
{{- define "corecast.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
{{- end }}
