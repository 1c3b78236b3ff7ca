# The controller creates and deletes only second PVs: CSI PVs whose disk belongs to another PV, and which no provisioner deletes.
# Updates are checked too, so that the label goes on no other PV than one that a swap has just had provisioned.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-second-pvs
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [persistentvolumes]
  matchConditions:
    - name: controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:ordinal-controller$')
  variables:
    - name: pv
      expression: "request.operation == 'DELETE' ? oldObject : object"
    - name: mark
      expression: variables.pv.metadata.?labels[?'csi-ordinal.io/second-pv'].orValue('')
    - name: oldMark
      expression: oldObject.metadata.?labels[?'csi-ordinal.io/second-pv'].orValue('')
    - name: terms
      expression: variables.pv.spec.?nodeAffinity.?required.?nodeSelectorTerms.orValue([])
  validations:
    - expression: request.operation == 'UPDATE' || variables.mark in ['snapshot', 'handover']
      reason: Forbidden
      message: the controller may create and delete only PVs with the label csi-ordinal.io/second-pv
    - expression: >-
        request.operation != 'UPDATE' || variables.mark == variables.oldMark || (variables.oldMark == 'handover' && variables.mark == '') ||
        (variables.oldMark == '' && variables.mark == 'handover' && oldObject.spec.?claimRef.?name.orValue('').matches('-swap-[0-9a-f]{8}-r[0-9]+$'))
      reason: Forbidden
      message: the controller may change the label csi-ordinal.io/second-pv only on the PV of a swap's scratch claim
    - expression: >-
        variables.mark == '' || (has(variables.pv.spec.csi) && variables.pv.spec.persistentVolumeReclaimPolicy == 'Retain' &&
        variables.pv.metadata.?annotations[?'pv.kubernetes.io/provisioned-by'].orValue('') == 'nobody.csi-ordinal.io')
      reason: Forbidden
      message: a second PV must have a CSI source, the reclaim policy Retain, and the provisioner nobody.csi-ordinal.io
    - expression: >-
        variables.mark != 'snapshot' || (size(variables.terms) == 1 && ['Exists', 'DoesNotExist'].all(operator,
        variables.terms[0].?matchExpressions.orValue([]).exists(e, e.key == 'csi-ordinal.io/second-pv' && e.operator == operator)))
      reason: Forbidden
      message: the second PV for a snapshot must have the node affinity that no node meets
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-second-pvs
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-second-pvs
  validationActions: [Deny]
