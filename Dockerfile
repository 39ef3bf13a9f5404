FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/setup scripts/setup
RUN scripts/setup package
COPY . .
RUN cmake --preset release -DGPUSYM_TESTS=OFF -DGPUSYM_LIBRARY=OFF \
 && cmake --build build --target package && mv build/gpusym_*.deb /gpusym.deb

FROM debian:12-slim
LABEL org.opencontainers.image.title="gpusym" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /gpusym.deb /tmp/gpusym.deb
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/gpusym.deb \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/gpusym.deb \
 && groupadd --gid 10001 gpusym && useradd --uid 10001 --gid 10001 --home-dir /var/lib/gpusym gpusym \
 && install -d -o gpusym -g gpusym /var/lib/gpusym
# These addresses are beyond loopback, so `serve` also needs a token file or GPUSYM_ALLOW_UNAUTHENTICATED=true.
ENV GPUSYM_HTTP=0.0.0.0:7080 GPUSYM_GRPC=0.0.0.0:7081 GPUSYM_DATA_DIR=/var/lib/gpusym
WORKDIR /var/lib/gpusym
USER 10001:10001
EXPOSE 7080 7081
HEALTHCHECK --interval=15s --timeout=5s CMD ["gpusym", "serve", "--health-check"]
ENTRYPOINT ["gpusym"]
CMD ["serve"]
