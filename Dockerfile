ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -c 'source scripts/common.sh && install_packages "${build_packages[@]}"'
COPY . .
# The second installation fails if a licence notice is missing.
RUN scripts/build \
 && cmake --install build --prefix /staged \
 && cmake --install build --prefix /staged --component notices

FROM ${BASE}
# The name and numbers of Redis's image, so that its volumes carry over.
RUN groupadd --system --gid 999 redis \
 && useradd --system --uid 999 --gid redis --home-dir /data redis \
 && install -d -o redis -g redis /data \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      libhttp-parser2.9 libhwy1 libisal2 liblzf1 libncursesw6 libre2-9 libsimdjson14 libspdlog1.10 libssl3 \
      libsystemd0 liburing2 libxxhash0 iproute2 redis-tools \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s aerie-server /usr/local/bin/redis-server \
 && ln -s aerie-server /usr/local/bin/valkey-server \
 && ln -s /usr/bin/redis-cli /usr/local/bin/valkey-cli
COPY --from=build /staged /usr/local
COPY packaging/docker/aerie-healthcheck packaging/docker/docker-entrypoint.sh /usr/local/bin/

# Clients come from outside the container. In the environment, this also holds when the command is replaced.
ENV AERIE_DEFAULTS="protected-mode no"
VOLUME /data
WORKDIR /data
EXPOSE 6379
HEALTHCHECK --interval=5s --timeout=10s --start-period=5m --retries=6 CMD ["aerie-healthcheck"]
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["aerie-server"]
