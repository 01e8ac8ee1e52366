FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/sta-connector uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.14-slim
RUN useradd --uid 10001 --home-dir /data sta && install -d -o sta -g sta -m 700 /data
COPY --from=build /opt/sta-connector /opt/sta-connector
ENV PATH=/opt/sta-connector/bin:$PATH STA_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sta-connector"]
CMD ["serve", "--host", "0.0.0.0"]
