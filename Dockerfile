# This builds Fairplay's image. docs/how-to/container.md says how to run it.

# constraints.txt pins the versions that the tests pass with on this version of Python.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG EXTRAS=chat,fast,mysql
COPY . /source
RUN python -m venv /opt/fairplay \
    && /opt/fairplay/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[${EXTRAS}]"

FROM ${BASE}
RUN groupadd --gid 10001 fairplay \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/fairplay --shell /usr/sbin/nologin fairplay \
    && install -d -m 700 -o fairplay -g fairplay /var/lib/fairplay /var/lib/fairplay-backups
COPY --from=build /opt/fairplay /opt/fairplay
COPY --chmod=755 config/container/daily-backups /opt/fairplay/bin/
ENV PATH=/opt/fairplay/bin:$PATH FAIRPLAY_HOME=/var/lib/fairplay
# The user is a number, so that Kubernetes can verify that it is not root.
USER 10001:10001
WORKDIR /var/lib/fairplay
VOLUME /var/lib/fairplay
EXPOSE 8000
# Unlike urllib, http.client ignores any proxy that the environment names.
HEALTHCHECK --interval=30s --timeout=15s --start-period=5m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('HEAD', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["fairplay", "serve", "--host", "0.0.0.0", "--port", "8000"]
