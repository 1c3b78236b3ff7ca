# The mount path is the host path, and the registrar has a decoy there.
# listens: /var/lib/kubelet/plugins/disk.example.com/node/csi.sock
# dials: /csi/csi.sock
# roles: node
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
        csi-ordinal.io/wrapped: node
      annotations:
        csi-ordinal.io/original: '{"version":1,"id":"node-98ed2206","container":"driver","volume":"socket","absent":["initContainers","annotations"]}'
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --csi-socket=/var/lib/kubelet/plugins/disk.example.com/node/csi.sock
          securityContext: {privileged: true}
          volumeMounts:
            - {name: ordinal-private, mountPath: /var/lib/kubelet/plugins/disk.example.com/node}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/node/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: decoy, mountPath: /var/lib/kubelet/plugins/disk.example.com/node}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com/node/}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
        - name: decoy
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
            - --node-name=$(NODE_NAME)
            - --kubelet-dir=/var/lib/kubelet
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            limits:
              memory: 256Mi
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
--- # the report
# DaemonSet/node: wrapped container "driver" as node, with --mode=observe; its socket is in a private volume
# Warning: DaemonSet/node does not show its CSI driver's name; add the CSIDriver object to the input, or give --driver-name
# If csi-ordinal is not installed yet, first run: kubectl ordinal manifests --image IMAGE | kubectl apply -f -
# Applying this restarts the driver's pods, which can break FUSE mounts that they hold.
# A mode annotation in the cluster overrides the flag, and kubectl ordinal check shows the mode in force.
# In observe mode the guard refuses nothing. To enforce, once check is clean, run:
#   kubectl annotate --overwrite csidriver NAME csi-ordinal.io/mode=enforce
