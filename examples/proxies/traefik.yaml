# Traefik on :8000, in front of an upstream on :3000, asking `rbacd serve --proxy traefik` on :8080.
# Run it with:
#   traefik --entrypoints.web.address=127.0.0.1:8000 --global.checknewversion=false \
#     --providers.file.filename=examples/proxies/traefik.yaml
http:
  routers:
    portal:
      rule: PathPrefix(`/`)
      service: portal
      # Traefik cannot add a header to the auth call alone, so the API token is added and then removed.
      middlewares: [add-api-token, rbacd, remove-api-token]

  middlewares:
    add-api-token:
      headers:
        customRequestHeaders:
          X-Rbacd-Token: YOUR_API_TOKEN
    rbacd:
      forwardAuth:
        address: http://127.0.0.1:8080/v1/forward-auth
        # With true, the request that is checked could be one that the client made up.
        trustForwardHeader: false
        authResponseHeaders: [X-Rbacd-Subject, X-Rbacd-Groups]
    remove-api-token:
      headers:
        customRequestHeaders:
          X-Rbacd-Token: ''

  services:
    portal:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
