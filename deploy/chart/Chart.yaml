apiVersion: v2
name: csi-ordinal
description: Restores, moves and keeps the volumes of StatefulSet members
type: application
# make chart puts the release's version here.
version: 0.0.0
kubeVersion: ">=1.32.0-0"
keywords: [csi, statefulset, storage, snapshot]
