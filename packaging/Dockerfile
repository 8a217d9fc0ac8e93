# From the top of the source tree: docker build -f packaging/Dockerfile -t corecast .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && scripts/package

FROM ${BASE}
COPY --from=build /source/build/corecast_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/corecast_*.deb \
    && rm -rf /tmp/corecast_*.deb /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /var/lib/corecast
# So the store is in /var/lib/corecast, unless the flags name another.
ENV XDG_DATA_HOME=/var/lib
USER 65532:65532
EXPOSE 4040
ENTRYPOINT ["corecast"]
# This takes CORECAST_READ_TOKEN and CORECAST_WRITE_TOKEN.
CMD ["serve", "--listen", "0.0.0.0:4040"]
