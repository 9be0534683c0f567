# Several gateways behind the one port:
#   docker compose -f docker-compose.yml -f deploy/compose.gateways.yml up --scale gateway=3
services:
  gateway:
    ports: !reset []

  balancer:
    image: nginx:1.28-alpine
    restart: unless-stopped
    depends_on: [gateway]
    ports: ["127.0.0.1:${GATEWAY_PORT:-8420}:8420"]
    configs: [{source: balancer, target: /etc/nginx/nginx.conf}]

configs:
  balancer:
    # Plain TCP, so that streamed replies and the Host header pass unchanged. The name is looked up again as replicas
    # come and go.
    content: |
      events { worker_connections 8192; }
      stream {
        resolver 127.0.0.11 valid=5s ipv6=off;
        upstream gateways { zone gateways 64k; server gateway:8420 resolve; }
        server { listen 8420; proxy_pass gateways; proxy_timeout 15m; }
      }
