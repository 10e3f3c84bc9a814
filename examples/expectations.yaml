# yaml-language-server: $schema=../schemas/expectations.schema.json
# Check with: rbacd test examples/expectations.yaml --policy examples/
version: 1

expectations:
  - name: The payments team runs its own applications
    groups: [payments-devs]
    allowed:
      - { action: [get, create, update, sync], resource: applications, object: payments/* }
      - { action: delete, resource: applications, object: payments/api }
      - { action: action/apps/Deployment/restart, resource: applications, object: payments/api }
      - { action: delete//Pod/payments-api/api-0, resource: applications, object: payments/api }
      - { action: get, resource: logs, object: payments/* }
      - { action: get, resource: projects, object: payments }
    refused:
      - { action: delete, resource: applications, object: payments/ledger }
      - { action: '*', resource: '*', object: storefront/* }

  - name: The storefront team has its project's role
    claims: { sub: storefront-user, groups: [storefront-devs] }
    allowed:
      - { action: [get, sync], resource: applications, object: storefront/* }
      - { action: get, resource: logs, object: storefront/web }
    refused:
      - { action: delete, resource: applications, object: '*' }

  - name: On call sees everything and deploys nothing
    groups: [oncall]
    allowed:
      - { action: [get, action/apps/Deployment/restart], resource: applications, object: '*/*' }
      - { action: get, resource: projects, object: '*' }
      - { action: get, resource: logs, object: [payments/*, storefront/*] }
      - { action: create, resource: exec, object: [payments/*, storefront/*] }
    refused:
      - { action: [sync, delete], resource: applications, object: '*' }

  - name: The pipeline deploys what is in Git
    subject: ci
    allowed:
      - { action: [get, sync], resource: applications, object: '*/*' }
    refused:
      - { action: [override, update], resource: applications, object: '*' }

  - name: The release token stays in its project
    subject: proj:payments:release
    allowed:
      - { action: [get, sync], resource: applications, object: payments/* }
    refused:
      - { action: sync, resource: applications, object: storefront/* }

  - name: Nothing is open to visitors
    anonymous: true
    refused:
      - { action: '*', resource: '*', object: '*' }

invariants:
  - name: Shells in payments are for on call and administrators
    action: create
    resource: exec
    object: payments/*
    only: [oncall, platform-admins, admin]

  - name: Only administrators delete the ledger
    action: delete
    resource: applications
    object: payments/ledger
    only: [platform-admins, admin]
