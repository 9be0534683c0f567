# docker compose up --build --scale extraction=3 --scale embedding=3
# Settings go in a .env file beside this one. See docs/deploy.md.
name: stillroom

x-logging: &logging
  driver: local
  options: {max-size: 10m, max-file: "3"}

x-environment: &environment
  STILLROOM_REDIS_URL: redis://redis:6379
  STILLROOM_CACHE_URL: redis://cache:6379
  STILLROOM_MONGO_URL: mongodb://mongo:27017
  STILLROOM_QDRANT_URL: http://qdrant:6333
  # In a container, 127.0.0.1 is the container itself.
  STILLROOM_LLM_OLLAMA_URL: ${STILLROOM_LLM_OLLAMA_URL:-http://host.docker.internal:11434}
  STILLROOM_CACHE_DIR: /home/stillroom/cache
  STILLROOM_HOST: 0.0.0.0
  STILLROOM_PORT: "8420"

# Workers publish no port and have no fixed name, so each can run in any number.
x-service: &service
  image: stillroom:local
  pull_policy: never
  env_file:
    - {path: .env, required: false}
  environment: *environment
  extra_hosts: ["host.docker.internal:host-gateway"]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging
  depends_on:
    redis: {condition: service_healthy}
    cache: {condition: service_healthy}
    mongo: {condition: service_healthy}
    qdrant: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, os, sys;
        service = http.client.HTTPConnection('127.0.0.1', int(os.environ['STILLROOM_PORT']), timeout=4);
        service.request('GET', '/readyz');
        sys.exit(service.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    retries: 3
    start_period: 60s

x-store: &store
  restart: unless-stopped
  logging: *logging

x-redis-health: &redis-health
  test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
  interval: 5s
  timeout: 3s
  retries: 5
  start_period: 60s

services:
  gateway:
    <<: *service
    build: {context: ., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [stillroom, serve, gateway]
    environment:
      <<: *environment
      # With this set, every request needs a key.
      STILLROOM_ADMIN_KEY: ${STILLROOM_ADMIN_KEY:-}
      # A container must listen on its own network to be reached at all. That is safe with no key only while the
      # port below is published on 127.0.0.1: before you widen it, set the key and delete this line.
      STILLROOM_ALLOW_OPEN_NETWORK: "true"
      STILLROOM_GATEWAY_MEMORY_MB: ${STILLROOM_GATEWAY_MEMORY_MB:-512}
    ports: ["127.0.0.1:${GATEWAY_PORT:-8420}:8420"]

  extraction:
    <<: *service
    command: [stillroom, serve, extraction]

  embedding:
    <<: *service
    command: [stillroom, serve, embedding]

  warmup:
    <<: *service
    command: [stillroom, serve, warmup]

  learning:
    <<: *service
    command: [stillroom, serve, learning]

  # The bus. Every write is on disk before it is acknowledged, and when full it refuses rather than drops.
  # The slow logs of both Redis roles and of MongoDB are off because they would quote messages.
  redis:
    <<: *store
    image: redis:8.2.8-alpine
    command: >-
      redis-server --save "" --appendonly yes --appendfsync always --auto-aof-rewrite-min-size 16mb
      --maxmemory 1gb --maxmemory-policy noeviction --slowlog-log-slower-than -1
    ports: ["127.0.0.1:${BUS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck: *redis-health

  # Warm sets, which can always be made again.
  cache:
    <<: *store
    image: redis:8.2.8-alpine
    command: >-
      redis-server --save "" --appendonly no
      --maxmemory 512mb --maxmemory-policy allkeys-lru --slowlog-log-slower-than -1
    tmpfs: [/data]
    healthcheck: *redis-health

  mongo:
    <<: *store
    image: mongo:8.0.20
    command: mongod --quiet --wiredTigerCacheSizeGB 1 --slowms 2147483647 --slowOpSampleRate 0
    environment:
      # Without this, MongoDB 8 crashes every half minute on Linux 6.19 (SERVER-121912). A newer tag is no cure.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    volumes: ["mongo:/data/db"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, mongosh, --quiet, --eval, "db.adminCommand('ping')"]
      interval: 15s
      timeout: 10s
      retries: 5
      start_period: 60s

  qdrant:
    <<: *store
    image: qdrant/qdrant:v1.20.2
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    healthcheck:
      # The image has neither curl nor wget.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/6333 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3
          && read -r _ status _ <&3 && test "$$status" = 200
      interval: 5s
      timeout: 3s
      retries: 5
      start_period: 60s

  prometheus:
    <<: *store
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      timeout: 5s
      retries: 3

volumes:
  redis:
  mongo:
  qdrant:
  prometheus:
