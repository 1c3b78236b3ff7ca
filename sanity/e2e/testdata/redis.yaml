# Three Redis servers that replicate nothing, so that a member's keys can come only from its own volume.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  replicas: 3
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      automountServiceAccountToken: false
      dnsPolicy: Default
      containers:
        - name: redis
          image: localhost/redis:lab
          command: [redis-server, --dir, /data, --appendonly, "yes", --appendfsync, always]
          readinessProbe:
            exec:
              command: [redis-cli, -e, dbsize] # an error until the data is loaded
            periodSeconds: 2
            timeoutSeconds: 30
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        storageClassName: reference.csi-ordinal.io
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Mi}
