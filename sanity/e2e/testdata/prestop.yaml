# The node pod does not stop while any of the driver's volumes is mounted. The registrar waits too,
# since kubelet calls no driver that has unregistered.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: csi-reference
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 600 # longer than any test waits
      containers:
        - name: driver
          lifecycle:
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - |
                    touch /tmp/stopping
                    while grep -q '/reference.csi-ordinal.io/volumes/.* /var/lib/kubelet/' /proc/self/mountinfo; do sleep 0.2; done
        - name: registrar
          lifecycle:
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - while grep -q '/reference.csi-ordinal.io/volumes/.* /pods/' /proc/self/mountinfo; do sleep 0.2; done
          volumeMounts:
            - {name: pods, mountPath: /pods, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - name: pods
          hostPath: {path: /var/lib/kubelet/pods, type: Directory}
