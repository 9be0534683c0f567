# One image for every service: `stillroom serve gateway|extraction|embedding|warmup|learning`.
# Build it from the repository's root: docker build -f deploy/Dockerfile .

FROM python:3.11.13-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY shared shared
COPY services services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/stillroom && /opt/stillroom/bin/pip install --constraint constraints.txt .

FROM python:3.11.13-slim-bookworm
RUN useradd --uid 10001 --create-home stillroom
COPY --from=build /opt/stillroom /opt/stillroom
USER 10001
WORKDIR /home/stillroom
ENV PATH=/opt/stillroom/bin:$PATH \
    STILLROOM_CACHE_DIR=/home/stillroom/cache \
    STILLROOM_HOST=0.0.0.0 \
    STILLROOM_PORT=8420
# With the default models in the image, a replica starts with no network.
RUN python -m stillroom_local.fetch
EXPOSE 8420
CMD ["stillroom", "serve", "gateway"]
