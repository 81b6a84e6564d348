# From the project's root: docker build -f docker/Dockerfile -t warpkin .
ARG BASE=docker.io/library/debian:bookworm-slim
ARG MICROMAMBA=docker.io/mambaorg/micromamba:2

FROM ${MICROMAMBA} AS micromamba

FROM ${BASE} AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY scripts/install-packages scripts/
COPY scripts/packages scripts/packages
RUN scripts/install-packages build deb
COPY . .
RUN scripts/deb

FROM ${BASE}
COPY --from=build /src/build/warpkin_*.deb /tmp/
# A fixed number, so that volumes keep their owner from one image to the next.
RUN useradd --uid 7411 --user-group --home-dir /var/lib/warpkin --shell /usr/sbin/nologin warpkin \
 && apt-get -qq update \
 && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends /tmp/warpkin_*.deb \
 && rm -r /tmp/warpkin_*.deb /etc/warpkin /var/lib/apt/lists/* \
 && apt-get clean \
 && install -d -o warpkin -g warpkin -m 700 /var/lib/warpkin
COPY docker/entrypoint /usr/local/bin/warpkin-entrypoint
COPY docker/warpkin /usr/local/bin/warpkin

USER 7411:7411
ENV WARPKIN_LISTEN=0.0.0.0:7411 WARPKIN_HTTP_LISTEN=0.0.0.0:7413 WARPKIN_DATA_DIR=/var/lib/warpkin
VOLUME /var/lib/warpkin
EXPOSE 7411 7413
HEALTHCHECK --interval=10s --start-period=10m CMD ["warpkin", "status"]
ENTRYPOINT ["warpkin-entrypoint"]
