apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: csi-reference
spec:
  template:
    metadata:
      labels:
        csi-ordinal.io/wrapped: controller
      annotations:
        csi-ordinal.io/driver: reference.csi-ordinal.io
    spec:
      initContainers:
        # A native sidecar stops last, so calls still pass while the pod ends. It has no probe,
        # since it listens only once the driver, which starts after it, answers.
        - name: ordinal-proxy
          image: localhost/csi-ordinal:lab
          restartPolicy: Always
          command: [ordinal-proxy]
          args:
            - --listen=unix:///csi/csi.sock
            - --csi-address=unix:///driver/csi.sock
          securityContext:
            runAsUser: 0 # the driver's user, who owns the sockets
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: driver-socket, mountPath: /driver}
      containers:
        - name: driver
          volumeMounts:
            - {name: driver-socket, mountPath: /csi}
      volumes:
        - name: driver-socket
          emptyDir: {}
