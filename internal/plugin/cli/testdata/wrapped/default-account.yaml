# The sidecars have their permissions through the default account.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: controller
apiVersion: v1
kind: ServiceAccount
metadata:
  name: default
  namespace: storage
imagePullSecrets:
  - name: registry
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provisioner
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provisioner}
subjects:
  - {kind: ServiceAccount, name: default, namespace: storage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: leases
  namespace: storage
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leases}
subjects:
  - {kind: ServiceAccount, name: default, namespace: storage}
---
apiVersion: apps/v1
kind: Deployment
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
        csi-ordinal.io/original: '{"version":1,"id":"controller-447a6bb7","container":"driver","volume":"socket","account":"ordinal-controller-447a6bb7","absent":["initContainers","serviceAccount","annotations"],"values":{"serviceAccountName":"default"},"inherited":{"imagePullSecrets":[{"name":"registry"}]}}'
    spec:
      serviceAccountName: ordinal-controller-447a6bb7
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
      serviceAccount: ordinal-controller-447a6bb7
---
kind: ServiceAccount
apiVersion: v1
metadata:
  name: ordinal-controller-447a6bb7
  namespace: storage
  labels:
    csi-ordinal.io/injected-for: controller-447a6bb7
imagePullSecrets:
- name: registry
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal:provisioner:storage:deployment:controller
  labels:
    csi-ordinal.io/injected-for: controller-447a6bb7
subjects:
- kind: ServiceAccount
  name: ordinal-controller-447a6bb7
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provisioner
---
kind: RoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal:leases:storage:deployment:controller
  namespace: storage
  labels:
    csi-ordinal.io/injected-for: controller-447a6bb7
subjects:
- kind: ServiceAccount
  name: ordinal-controller-447a6bb7
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: leases
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: ordinal-proxy-controller:storage:deployment:controller
  labels:
    csi-ordinal.io/injected-for: controller-447a6bb7
subjects:
- kind: ServiceAccount
  name: ordinal-controller-447a6bb7
  namespace: storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
--- # the report
# Deployment/controller: wrapped container "driver" as controller, with --mode=observe; its socket is in a private volume
# Warning: Deployment/controller moves from the service account default to ordinal-controller-447a6bb7; what default has outside the input (bindings, pull secrets, a cloud identity) does not follow
# Warning: Deployment/controller does not show its CSI driver's name; add the CSIDriver object to the input, or give --driver-name
# If csi-ordinal is not installed yet, first run: kubectl ordinal manifests --image IMAGE | kubectl apply -f -
# Applying this restarts the driver's pods, which can break FUSE mounts that they hold.
# A mode annotation in the cluster overrides the flag, and kubectl ordinal check shows the mode in force.
# In observe mode the guard refuses nothing. To enforce, once check is clean, run:
#   kubectl annotate --overwrite csidriver NAME csi-ordinal.io/mode=enforce
