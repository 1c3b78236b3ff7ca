# What the first release wrapped. Never write these two files again: they stand for users' clusters.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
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
        csi-ordinal.io/original: '{"version":1,"id":"controller-447a6bb7","container":"driver","volume":"socket","absent":["annotations","csi-ordinal.io/driver"],"null":["initContainers"],"choices":{"mode":"enforce","namespace":"storage","driverName":"disk.example.com","proxyArgs":["-v=2"]}}'
    spec:
      serviceAccount: disk
      initContainers:
        - name: ordinal-proxy
          image: registry.example/csi-ordinal:1
          command:
            - ordinal-proxy
          args:
            - --listen=/csi-ordinal/public/csi.sock
            - --csi-address=/csi-ordinal/private/csi.sock
            - --mode=enforce
            - -v=2
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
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
      containers:
        - name: driver
          image: registry.example/disk
          args:
            - --endpoint=unix:///csi/csi.sock
          ports:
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
          emptyDir:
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
spec:
  selector:
    matchLabels: {app: node}
  template:
    metadata:
      labels:
        app: node
        csi-ordinal.io/wrapped: node
      annotations:
        csi-ordinal.io/driver: disk.example.com
        csi-ordinal.io/original: '{"version":1,"id":"node-98ed2206","container":"driver","volume":"socket","account":"ordinal-node-98ed2206","absent":["serviceAccountName","serviceAccount","annotations","csi-ordinal.io/driver"],"choices":{"mode":"enforce","namespace":"storage","driverName":"disk.example.com","proxyArgs":["-v=2"]}}'
    spec:
      initContainers:
        - name: modules
          image: registry.example/modprobe
        - name: ordinal-proxy
          image: registry.example/csi-ordinal:1
          command:
            - ordinal-proxy
          args:
            - --listen=/csi-ordinal/public/csi.sock
            - --csi-address=/csi-ordinal/private/csi.sock
            - --mode=enforce
            - --node-name=$(NODE_NAME)
            - --kubelet-dir=/var/lib/kubelet
            - -v=2
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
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
      serviceAccountName: ordinal-node-98ed2206
      serviceAccount: ordinal-node-98ed2206
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: renamed
  namespace: storage
spec:
  selector:
    matchLabels: {app: renamed}
  template:
    metadata:
      labels:
        app: renamed
        csi-ordinal.io/wrapped: controller
      annotations:
        csi-ordinal.io/driver: disk.example.com
        csi-ordinal.io/original: '{"version":1,"id":"renamed-b52a7ec4","container":"driver","socket":"csi.sock","absent":["initContainers","annotations","csi-ordinal.io/driver"],"choices":{"mode":"enforce","driverName":"disk.example.com","proxyArgs":["-v=2"]}}'
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/ordinal-csi.sock
            - --addons=unix:///csi/addons.sock
            - --mounter=unix:///mounter/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: mounter, mountPath: /mounter}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
        - name: mounter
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
            - --csi-address=/csi-ordinal/public/ordinal-csi.sock
            - --mode=enforce
            - -v=2
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          restartPolicy: Always
          volumeMounts:
            - name: socket
              mountPath: /csi-ordinal/public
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
  name: ordinal-proxy-controller:storage:deployment:controller
  labels:
    csi-ordinal.io/injected-for: controller-447a6bb7
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
---
kind: ServiceAccount
apiVersion: v1
metadata:
  name: ordinal-node-98ed2206
  namespace: storage
  labels:
    csi-ordinal.io/injected-for: node-98ed2206
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-node:storage:daemonset:node
  labels:
    csi-ordinal.io/injected-for: node-98ed2206
subjects:
- kind: ServiceAccount
  name: ordinal-node-98ed2206
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-node
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-controller:storage:deployment:renamed
  labels:
    csi-ordinal.io/injected-for: renamed-b52a7ec4
subjects:
- kind: ServiceAccount
  name: disk
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
