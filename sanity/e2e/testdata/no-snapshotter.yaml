# The snapshotter exits if its driver has no snapshots.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: csi-reference
spec:
  template:
    spec:
      containers:
        - name: snapshotter
          $patch: delete
