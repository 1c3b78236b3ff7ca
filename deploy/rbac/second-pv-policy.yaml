# The controller creates and deletes only second PVs, through which an in-tree PV is snapshotted. No node can mount
# such a PV, and no provisioner deletes its disk. Updates are checked too, so that no other PV can be given the label.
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
    - name: marked
      expression: variables.pv.metadata.?labels[?'csi-ordinal.io/second-pv'].orValue('') == 'snapshot'
    - name: terms
      expression: variables.pv.spec.?nodeAffinity.?required.?nodeSelectorTerms.orValue([])
  validations:
    - expression: >-
        request.operation == 'UPDATE'
        ? variables.marked == (oldObject.metadata.?labels[?'csi-ordinal.io/second-pv'].orValue('') == 'snapshot')
        : variables.marked
      reason: Forbidden
      message: the controller may create and delete only PVs with the label csi-ordinal.io/second-pv, and may not change that label
    - expression: >-
        !variables.marked || (has(variables.pv.spec.csi) && variables.pv.spec.persistentVolumeReclaimPolicy == 'Retain' &&
        variables.pv.metadata.?annotations[?'pv.kubernetes.io/provisioned-by'].orValue('') == 'csi-ordinal.io/nobody')
      reason: Forbidden
      message: a second PV must have a CSI source, the reclaim policy Retain, and the provisioner csi-ordinal.io/nobody
    - expression: >-
        !variables.marked || (size(variables.terms) == 1 && ['Exists', 'DoesNotExist'].all(operator,
        variables.terms[0].?matchExpressions.orValue([]).exists(e, e.key == 'csi-ordinal.io/second-pv' && e.operator == operator)))
      reason: Forbidden
      message: a second PV must have the node affinity that no node meets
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
