# Whoever has a kept volume in a pod of their own making can write to it. So a browse of one needs the right that a restore from it needs.
# The controller lends a kept volume only to a pod with this label. No other pod is looked at.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-browses
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: csi-ordinal.io/borrows, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/status]
  validations:
    - expression: >-
        (request.operation == 'UPDATE' && oldObject.metadata.?labels[?'csi-ordinal.io/borrows'].hasValue() &&
        object.metadata.?annotations[?'browse.csi-ordinal.io/request'].orValue('') ==
        oldObject.metadata.?annotations[?'browse.csi-ordinal.io/request'].orValue('')) ||
        authorizer.group('csi-ordinal.io').resource('volumeswaps').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: to browse a kept volume, you need the verb create on volumeswaps in this namespace, as in the role ordinal-operator
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-browses
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-browses
  validationActions: [Deny]
