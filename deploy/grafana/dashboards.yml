apiVersion: 1
providers:
  - name: rbacd
    type: file
    options:
      path: /etc/grafana/dashboards
