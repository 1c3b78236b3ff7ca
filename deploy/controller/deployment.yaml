apiVersion: apps/v1
kind: Deployment
metadata:
  name: ordinal-controller
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/name: ordinal-controller
    app.kubernetes.io/part-of: csi-ordinal
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: ordinal-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ordinal-controller
        app.kubernetes.io/part-of: csi-ordinal
    spec:
      serviceAccountName: ordinal-controller
      nodeSelector:
        kubernetes.io/os: linux
      # A dead node's holds need a controller that was not on that node.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: ordinal-controller
      # The image names the user. OpenShift assigns one of its own, and rejects a pod that picks one.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: ordinal-controller
          image: csi-ordinal
          command: [ordinal-controller]
          args:
            - --leader-election
            - --namespace=$(POD_NAMESPACE)
            - --http-endpoint=:8080
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: metrics, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
