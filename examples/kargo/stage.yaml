# The image holds the weights, so its tag is the release and its digest the candidate's.
# The project needs a generic credential named lockgate, whose `token` has the scopes gate and promote.
apiVersion: kargo.akuity.io/v1alpha1
kind: Stage
metadata:
  name: production
  namespace: support-guard
spec:
  requestedFreight:
    - origin: { kind: Warehouse, name: support-guard }
      sources: { direct: true }
  promotionTemplate:
    spec:
      vars:
        - name: image
          value: registry.example.com/support-guard
        - name: releases
          value: https://lockgate.example.com/v1/projects/support-guard/releases
      steps:
        - uses: http
          as: lockgate
          retry: { timeout: 6h, errorThreshold: 5 }
          config:
            url: ${{ vars.releases }}/${{ imageFrom(vars.image).Tag }}
            headers:
              - name: Authorization
                value: Bearer ${{ secret('lockgate').token }}
            # Without these, any 2xx would pass. When neither holds, Kargo asks again until the timeout.
            successExpression: >-
              response.status == 200 && response.body.state == 'approved' &&
              response.body.release == '${{ imageFrom(vars.image).Tag }}' &&
              response.body.digest == '${{ imageFrom(vars.image).Digest }}'
            failureExpression: >-
              response.status == 401 || response.status == 403 || response.status == 200 && (
              response.body.state != 'approved' && response.body.state != 'pending' ||
              response.body.digest != '${{ imageFrom(vars.image).Digest }}')

        - uses: argocd-update
          config:
            apps:
              - name: support-guard-production
                sources:
                  - repoURL: https://git.example.com/acme/deployments.git
                    kustomize:
                      images:
                        - repoURL: ${{ vars.image }}
                          digest: ${{ imageFrom(vars.image).Digest }}

        - uses: http
          as: lockgate-promoted
          retry: { timeout: 10m, errorThreshold: 5 }
          config:
            method: POST
            url: ${{ vars.releases }}/${{ imageFrom(vars.image).Tag }}/promotion
            headers:
              - name: Authorization
                value: Bearer ${{ secret('lockgate').token }}
              - name: Content-Type
                value: application/json
            body: |
              ${{ quote({"digest": imageFrom(vars.image).Digest}) }}
            successExpression: response.status == 200 && response.body.state == 'approved'
            failureExpression: response.status >= 400 && response.status < 500
