apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: csi-reference
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: reference-driver
      app.kubernetes.io/component: node
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reference-driver
        app.kubernetes.io/component: node
    spec:
      serviceAccountName: node
      tolerations:
        - operator: Exists # wherever a pod can run, it may need its volumes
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
          securityContext:
            privileged: true
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: storage, mountPath: /storage}
            - {name: zone, mountPath: /etc/zone, readOnly: true}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: dev, mountPath: /dev}
        - name: registrar
          image: localhost/registrar:lab
          command: [csi-node-driver-registrar]
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/reference.csi-ordinal.io/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registration, mountPath: /registration}
      volumes:
        - name: socket
          hostPath:
            path: /var/lib/kubelet/plugins/reference.csi-ordinal.io
            type: DirectoryOrCreate
        - name: registration
          hostPath:
            path: /var/lib/kubelet/plugins_registry
            type: Directory
        - name: kubelet
          hostPath:
            path: /var/lib/kubelet
            type: Directory
        - name: dev # loop devices, for block volumes
          hostPath:
            path: /dev
            type: Directory
        - name: storage # a folder that all nodes share
          hostPath:
            path: /mnt/storage/reference.csi-ordinal.io
            type: DirectoryOrCreate
        - name: zone
          hostPath:
            path: /run/zone
            type: File
