apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: api
  namespace: argocd
spec:
  project: payments
  source: { repoURL: 'https://git.example.com/payments/api', path: deploy }
  destination: { server: 'https://kubernetes.default.svc', namespace: payments-api }
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ledger
  namespace: argocd
spec:
  project: payments
  source: { repoURL: 'https://git.example.com/payments/ledger', path: deploy }
  destination: { server: 'https://kubernetes.default.svc', namespace: payments-ledger }
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: storefront
  source: { repoURL: 'https://git.example.com/storefront/web', path: deploy }
  destination: { server: 'https://kubernetes.default.svc', namespace: storefront-web }
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: search
  namespace: argocd
spec:
  project: storefront
  source: { repoURL: 'https://git.example.com/storefront/search', path: deploy }
  destination: { server: 'https://kubernetes.default.svc', namespace: storefront-search }
