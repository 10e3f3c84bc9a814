apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-rbac-cm
  namespace: argocd
data:
  # No default role: signing in grants nothing by itself.
  policy.default: ''
  scopes: '[groups]'
  policy.csv: |
    # Platform administrators run Argo CD itself.
    g, platform-admins, role:admin

    # Auditors read everything and change nothing.
    g, auditors, role:readonly

    # The payments team runs its own applications, but cannot delete the ledger.
    p, role:payments-team, applications, get, payments/*, allow
    p, role:payments-team, applications, create, payments/*, allow
    p, role:payments-team, applications, update, payments/*, allow
    p, role:payments-team, applications, sync, payments/*, allow
    p, role:payments-team, applications, delete, payments/*, allow
    p, role:payments-team, applications, delete, payments/ledger, deny
    p, role:payments-team, applications, delete/*/Pod/*/*, payments/*, allow
    p, role:payments-team, applications, action/apps/Deployment/restart, payments/*, allow
    p, role:payments-team, logs, get, payments/*, allow
    p, role:payments-team, projects, get, payments, allow
    g, payments-devs, role:payments-team

    # The pipeline's local account deploys what is in Git.
    p, role:deployer, applications, get, */*, allow
    p, role:deployer, applications, sync, */*, allow
    g, ci, role:deployer
  policy.oncall.csv: |
    # Whoever is on call sees every application, and can look inside the two customer-facing projects.
    p, role:oncall, applications, get, */*, allow
    p, role:oncall, projects, get, *, allow
    p, role:oncall, applications, action/apps/Deployment/restart, */*, allow
    p, role:oncall, logs, get, payments/*, allow
    p, role:oncall, logs, get, storefront/*, allow
    p, role:oncall, exec, create, payments/*, allow
    p, role:oncall, exec, create, storefront/*, allow
    g, oncall, role:oncall
