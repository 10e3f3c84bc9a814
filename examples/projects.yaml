apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: payments
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/payments/*
  destinations:
    - server: https://kubernetes.default.svc
      namespace: payments-*
  roles:
    - name: release
      description: A project token for the release pipeline
      policies:
        - p, proj:payments:release, applications, get, payments/*, allow
        - p, proj:payments:release, applications, sync, payments/*, allow
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: storefront
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/storefront/*
  destinations:
    - server: https://kubernetes.default.svc
      namespace: storefront-*
  roles:
    - name: developer
      description: The storefront team keeps its permissions in its own project
      policies:
        - p, proj:storefront:developer, applications, get, storefront/*, allow
        - p, proj:storefront:developer, applications, sync, storefront/*, allow
        - p, proj:storefront:developer, logs, get, storefront/*, allow
      groups:
        - storefront-devs
