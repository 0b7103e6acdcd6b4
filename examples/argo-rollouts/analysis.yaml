# Needs Argo Rollouts 1.8 or later, and a secret:
#   kubectl create secret generic lockgate --from-literal=token="$(cat .lockgate/ci.token)"
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: lockgate-wait
spec:
  args:
    - name: releases
      value: https://lockgate.example.com/v1/projects/support-guard/releases
    - name: release
    - name: token
      valueFrom: { secretKeyRef: { name: lockgate, key: token } }
  metrics:
    # Only waits. Argo takes a 409 for an error and gives up after five, so this asks the route that answers 200.
    - name: decided
      interval: 30s
      count: 720
      failureLimit: -1
      consecutiveSuccessLimit: 1
      successCondition: result != "pending"
      provider:
        web:
          url: "{{args.releases}}/{{args.release}}"
          headers:
            - { key: Authorization, value: "Bearer {{args.token}}" }
          jsonPath: "{$.state}"
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: lockgate-gate
spec:
  args:
    - name: releases
      value: https://lockgate.example.com/v1/projects/support-guard/releases
    - name: release
    - name: digest
    - name: token
      valueFrom: { secretKeyRef: { name: lockgate, key: token } }
  metrics:
    - name: approved
      # Argo does not escape the ID, so the answer must name the release and digest that were asked about.
      successCondition: >-
        result.state == "approved" && result.release == "{{args.release}}" && result.digest == "{{args.digest}}"
      provider:
        web:
          url: "{{args.releases}}/{{args.release}}/gate?digest={{args.digest}}"
          headers:
            - { key: Authorization, value: "Bearer {{args.token}}" }
          jsonPath: "{$}"
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: lockgate-promoted
spec:
  args:
    - name: releases
      value: https://lockgate.example.com/v1/projects/support-guard/releases
    - name: release
    - name: digest
    - name: token
      valueFrom: { secretKeyRef: { name: lockgate, key: token } }
  metrics:
    - name: promoted
      successCondition: result == "approved"
      provider:
        web:
          method: POST
          url: "{{args.releases}}/{{args.release}}/promotion"
          headers:
            - { key: Authorization, value: "Bearer {{args.token}}" }
            - { key: Content-Type, value: application/json }
          body: '{"digest": "{{args.digest}}"}'
          jsonPath: "{$.state}"
