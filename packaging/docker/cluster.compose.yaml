# A cluster of three primaries and three replicas:
#
#     docker build -t aerie .
#     docker compose -f packaging/docker/cluster.compose.yaml up -d
#     docker compose -f packaging/docker/cluster.compose.yaml exec node-1 redis-cli -c set greeting hello
#
# Clients are redirected to the nodes' names, so they must run on this file's network. No port is published.
name: aerie-cluster

x-node: &node
  image: aerie
  restart: unless-stopped
  stop_grace_period: 1m
  environment:
    AERIE_DEFAULTS: |
      protected-mode no
      appendonly yes
      cluster-enabled yes
      cluster-node-timeout 5000
      cluster-preferred-endpoint-type hostname

services:
  # A container may come back on another address. The others then find it by the name that it has announced.
  node-1:
    <<: *node
    command: --cluster-announce-hostname node-1
    volumes: ["node-1:/data"]
  node-2:
    <<: *node
    command: --cluster-announce-hostname node-2
    volumes: ["node-2:/data"]
  node-3:
    <<: *node
    command: --cluster-announce-hostname node-3
    volumes: ["node-3:/data"]
  node-4:
    <<: *node
    command: --cluster-announce-hostname node-4
    volumes: ["node-4:/data"]
  node-5:
    <<: *node
    command: --cluster-announce-hostname node-5
    volumes: ["node-5:/data"]
  node-6:
    <<: *node
    command: --cluster-announce-hostname node-6
    volumes: ["node-6:/data"]

  # Joins the nodes the first time, and then ends.
  create:
    image: aerie
    healthcheck: {disable: true}
    depends_on:
      node-1: {condition: service_healthy}
      node-2: {condition: service_healthy}
      node-3: {condition: service_healthy}
      node-4: {condition: service_healthy}
      node-5: {condition: service_healthy}
      node-6: {condition: service_healthy}
    command:
      - sh
      - -c
      - >-
        redis-cli -h node-1 -p 6379 cluster info | grep -q '^cluster_slots_assigned:16384' ||
        redis-cli --cluster create node-1:6379 node-2:6379 node-3:6379 node-4:6379 node-5:6379 node-6:6379
        --cluster-replicas 1 --cluster-yes

volumes:
  node-1:
  node-2:
  node-3:
  node-4:
  node-5:
  node-6:
