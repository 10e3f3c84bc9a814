# Any image with Node 20.19 or later, npm and a shell will do.
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# Scripts stay off, because `prepare` would build before the source is here.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/package.json /app/LICENSE ./
# A number, so that Kubernetes can verify runAsNonRoot. The files above belong to root and stay read-only.
USER 1000:1000
EXPOSE 8080
# A container must listen beyond its own loopback. There rbacd starts only with
# --api-token-file or --allow-unauthenticated.
ENV RBACD_HOST=0.0.0.0
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve", "--policy", "/policy"]
