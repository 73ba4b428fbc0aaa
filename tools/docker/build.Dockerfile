# Builds and tests a checkout that is mounted at /src. See docs/building.md.
FROM debian:12-slim

COPY tools/docker/setup /opt/docc/tools/docker/setup
RUN /opt/docc/tools/docker/setup system && install --directory --mode=1777 /cache

# Any user id works, also one that the image does not know.
ENV HOME=/tmp \
    USER=docc \
    DOCC_BUILD_CACHE=/cache/docc-ng \
    LANG=C.UTF-8
VOLUME /cache
WORKDIR /src
USER 1000
CMD ["bash", "-c", "tools/docker/setup build && exec bash"]
