apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: reference.csi-ordinal.io
provisioner: reference.csi-ordinal.io
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: immediate.reference.csi-ordinal.io
provisioner: reference.csi-ordinal.io
volumeBindingMode: Immediate
allowVolumeExpansion: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata:
  name: reference.csi-ordinal.io
driver: reference.csi-ordinal.io
deletionPolicy: Delete
