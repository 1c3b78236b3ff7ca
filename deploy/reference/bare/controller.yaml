apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: csi-reference
spec:
  replicas: 1
  strategy:
    type: Recreate # the sidecars elect no leader
  selector:
    matchLabels:
      app.kubernetes.io/name: reference-driver
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reference-driver
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: controller
      containers:
        - name: driver
          image: localhost/reference-driver:lab
          command: [reference-driver]
          args:
            - --name=reference.csi-ordinal.io
            - --endpoint=unix:///csi/csi.sock
            - --root=/storage
            - --node-id=$(NODE_NAME)
            - --zone-file=/etc/zone
            - --call-log=/storage/calls.jsonl
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: storage, mountPath: /storage}
            - {name: zone, mountPath: /etc/zone, readOnly: true}
        - name: provisioner
          image: localhost/sidecars:lab
          command: [csi-provisioner]
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: attacher
          image: localhost/sidecars:lab
          command: [csi-attacher]
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: resizer
          image: localhost/sidecars:lab
          command: [csi-resizer]
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: snapshotter
          image: localhost/sidecars:lab
          command: [csi-snapshotter]
          args:
            - --csi-address=/csi/csi.sock
            - --feature-gates=CSIVolumeGroupSnapshot=false
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
        - name: storage # a folder that all nodes share
          hostPath:
            path: /mnt/storage/reference.csi-ordinal.io
            type: DirectoryOrCreate
        - name: zone
          hostPath:
            path: /run/zone
            type: File
