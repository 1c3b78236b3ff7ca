# Holds the controller's right to create and delete Secrets to the movers' keys.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-mover-keys
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, DELETE]
        resources: [secrets]
  matchConditions:
    - name: controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:ordinal-controller$')
  variables:
    - name: secret
      expression: "request.operation == 'DELETE' ? oldObject : object"
  validations:
    - expression: variables.secret.type == 'csi-ordinal.io/mover-key' && variables.secret.metadata.name.startsWith('ordinal-mover-')
      reason: Forbidden
      message: the controller may only create and delete the keys of its movers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-mover-keys
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-mover-keys
  validationActions: [Deny]
