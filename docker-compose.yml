services:
  rbacd:
    build: .
    # Callers need no token here only because the port below is published on loopback.
    command: [serve, --policy, /policy, --allow-unauthenticated]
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
