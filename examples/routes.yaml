# yaml-language-server: $schema=../schemas/routes.schema.json
# What a small deployment portal asks of each request. Anything that is not listed is refused.
routes:
  - { method: GET, path: /healthz, public: true }
  - { method: GET, path: /assets/*, public: true }

  - method: GET
    path: /apps/:project/:app
    resource: applications
    action: get
    object: '{project}/{app}'

  - method: DELETE
    path: /apps/:project/:app
    resource: applications
    action: delete
    object: '{project}/{app}'

  - method: POST
    path: /apps/:project/:app/sync
    checks:
      - { resource: applications, action: get, object: '{project}/{app}' }
      - { resource: applications, action: sync, object: '{project}/{app}' }

  - method: GET
    path: /apps/:project/:app/logs/*
    checks:
      - { resource: applications, action: get, object: '{project}/{app}' }
      - { resource: logs, action: get, object: '{project}/{app}' }

  - method: DELETE
    path: /apps/:project/:app/pods/:namespace/:pod
    resource: applications
    action: delete//Pod/{namespace}/{pod}
    object: '{project}/{app}'

  # Only under this host name.
  - method: [PUT, PATCH]
    host: admin.example.com
    path: /projects/:project
    resource: projects
    action: update
    object: '{project}'
