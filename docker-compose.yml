services:
  rbacd:
    build: .
    # Callers need no token here only because the port below is published on loopback.
    # The host names keep web pages from reaching it by DNS rebinding.
    command:
      [serve, --policy, /policy, --allow-unauthenticated, --allowed-host=localhost, --allowed-host=rbacd]
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      # The folder, not its files, so that an editor's save is seen and reloaded.
      - ./examples:/policy:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    healthcheck:
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 10s
      timeout: 3s

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/chart/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  grafana:
    image: grafana/grafana:12.1.0
    ports:
      - 127.0.0.1:3000:3000
    environment:
      # Anyone on this machine can look. There is no account, so there is no default password.
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/rbacd.json
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_ANALYTICS_CHECK_FOR_UPDATES: 'false'
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: 'false'
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/rbacd.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/rbacd.yml:ro
      - ./deploy/chart/monitoring/dashboard.json:/etc/grafana/dashboards/rbacd.json:ro
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
