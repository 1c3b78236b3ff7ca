# Controller and node share a pod.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: both both controller
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: all
  namespace: storage
spec:
  selector:
    matchLabels: {app: all}
  template:
    metadata:
      labels:
        app: all
        csi-ordinal.io/wrapped: both
      annotations:
        csi-ordinal.io/driver: disk.example.com
        csi-ordinal.io/original: '{"version":1,"id":"all-9176e80d","container":"driver","volume":"socket","absent":["initContainers","annotations","csi-ordinal.io/driver"],"choices":{"driverName":"disk.example.com"}}'
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
            - --drivername=disk.example.com
          securityContext: {privileged: true}
          volumeMounts:
            - {name: ordinal-private, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
        - name: provisioner
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
        - name: ordinal-private
          emptyDir: {}
        - name: ordinal-token
          projected:
            sources:
              - serviceAccountToken:
                  path: token
              - configMap:
                  name: kube-root-ca.crt
                  items:
                    - key: ca.crt
                      path: ca.crt
              - downwardAPI:
                  items:
                    - path: namespace
                      fieldRef:
                        fieldPath: metadata.namespace
      initContainers:
        - name: ordinal-proxy
          image: registry.example/csi-ordinal:1
          command:
            - ordinal-proxy
          args:
            - --listen=/csi-ordinal/public/csi.sock
            - --csi-address=/csi-ordinal/private/csi.sock
            - --mode=observe
            - --node-name=$(NODE_NAME)
            - --kubelet-dir=/var/lib/kubelet
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
          restartPolicy: Always
          volumeMounts:
            - name: socket
              mountPath: /csi-ordinal/public
            - name: ordinal-private
              mountPath: /csi-ordinal/private
            - name: ordinal-token
              readOnly: true
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            - name: kubelet
              readOnly: true
              mountPath: /var/lib/kubelet
              mountPropagation: HostToContainer
          securityContext:
            capabilities:
              add:
                - DAC_OVERRIDE
              drop:
                - ALL
            runAsUser: 0
            runAsNonRoot: false
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: storage
spec:
  selector:
    matchLabels: {app: node}
  template:
    metadata:
      labels:
        app: node
        csi-ordinal.io/wrapped: both
      annotations:
        csi-ordinal.io/driver: disk.example.com
        csi-ordinal.io/original: '{"version":1,"id":"node-98ed2206","container":"driver","volume":"socket","absent":["initContainers","annotations","csi-ordinal.io/driver"],"choices":{"driverName":"disk.example.com"}}'
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          securityContext: {privileged: true}
          volumeMounts:
            - {name: ordinal-private, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
        - name: provisioner
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
            - --node-deployment
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
        - name: ordinal-private
          emptyDir: {}
        - name: ordinal-token
          projected:
            sources:
              - serviceAccountToken:
                  path: token
              - configMap:
                  name: kube-root-ca.crt
                  items:
                    - key: ca.crt
                      path: ca.crt
              - downwardAPI:
                  items:
                    - path: namespace
                      fieldRef:
                        fieldPath: metadata.namespace
      initContainers:
        - name: ordinal-proxy
          image: registry.example/csi-ordinal:1
          command:
            - ordinal-proxy
          args:
            - --listen=/csi-ordinal/public/csi.sock
            - --csi-address=/csi-ordinal/private/csi.sock
            - --mode=observe
            - --node-name=$(NODE_NAME)
            - --kubelet-dir=/var/lib/kubelet
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
          restartPolicy: Always
          volumeMounts:
            - name: socket
              mountPath: /csi-ordinal/public
            - name: ordinal-private
              mountPath: /csi-ordinal/private
            - name: ordinal-token
              readOnly: true
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            - name: kubelet
              readOnly: true
              mountPath: /var/lib/kubelet
              mountPropagation: HostToContainer
          securityContext:
            capabilities:
              add:
                - DAC_OVERRIDE
              drop:
                - ALL
            runAsUser: 0
            runAsNonRoot: false
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: controller
  namespace: storage
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels:
        app: controller
        csi-ordinal.io/wrapped: controller
      annotations:
        csi-ordinal.io/driver: disk.example.com
        csi-ordinal.io/original: '{"version":1,"id":"controller-27616634","container":"driver","volume":"socket","absent":["initContainers","annotations","csi-ordinal.io/driver"],"choices":{"driverName":"disk.example.com"}}'
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          volumeMounts:
            - {name: ordinal-private, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
        - name: ordinal-private
          emptyDir: {}
        - name: ordinal-token
          projected:
            sources:
              - serviceAccountToken:
                  path: token
              - configMap:
                  name: kube-root-ca.crt
                  items:
                    - key: ca.crt
                      path: ca.crt
              - downwardAPI:
                  items:
                    - path: namespace
                      fieldRef:
                        fieldPath: metadata.namespace
      initContainers:
        - name: ordinal-proxy
          image: registry.example/csi-ordinal:1
          command:
            - ordinal-proxy
          args:
            - --listen=/csi-ordinal/public/csi.sock
            - --csi-address=/csi-ordinal/private/csi.sock
            - --mode=observe
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
          restartPolicy: Always
          volumeMounts:
            - name: socket
              mountPath: /csi-ordinal/public
            - name: ordinal-private
              mountPath: /csi-ordinal/private
            - name: ordinal-token
              readOnly: true
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          securityContext:
            capabilities:
              add:
                - DAC_OVERRIDE
              drop:
                - ALL
            runAsUser: 0
            runAsNonRoot: false
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-node:storage:statefulset:all
  labels:
    csi-ordinal.io/injected-for: all-9176e80d
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-node
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-controller:storage:statefulset:all
  labels:
    csi-ordinal.io/injected-for: all-9176e80d
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-node:storage:daemonset:node
  labels:
    csi-ordinal.io/injected-for: node-98ed2206
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-node
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-controller:storage:daemonset:node
  labels:
    csi-ordinal.io/injected-for: node-98ed2206
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-controller:storage:statefulset:controller
  labels:
    csi-ordinal.io/injected-for: controller-27616634
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
--- # the report
# StatefulSet/all: wrapped container "driver" as node and controller, with --mode=observe; its socket is in a private volume
# DaemonSet/node: wrapped container "driver" as node and controller, with --mode=observe; its socket is in a private volume
# StatefulSet/controller: wrapped container "driver" as controller, with --mode=observe; its socket is in a private volume
# If csi-ordinal is not installed yet, first run: kubectl ordinal manifests --image IMAGE | kubectl apply -f -
# Applying this restarts the driver's pods, which can break FUSE mounts that they hold.
# A mode annotation in the cluster overrides the flag, and kubectl ordinal check shows the mode in force.
# In observe mode the guard refuses nothing. To enforce, once check is clean, run:
#   kubectl annotate --overwrite csidriver disk.example.com csi-ordinal.io/mode=enforce
