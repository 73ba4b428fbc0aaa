# Runs programs on AMD GPUs. The wheels come from tools/release. See docs/building.md.
FROM rocm/dev-ubuntu-24.04:7.2

COPY tools/docker/setup /opt/docc/tools/docker/setup
RUN /opt/docc/tools/docker/setup system
COPY requirements/torch-rocm.txt /opt/docc/
RUN --mount=type=bind,source=dist,target=/wheels \
    /opt/docc/tools/docker/setup run /opt/venv /wheels rocm && \
    /opt/venv/bin/pip install --no-cache-dir --requirement /opt/docc/torch-rocm.txt

# Any user id works, also one that the image does not know.
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/tmp \
    USER=docc \
    DOCC_TMP=/tmp/docc \
    ROCM_PATH=/opt/rocm \
    LANG=C.UTF-8
WORKDIR /work
USER 1000
CMD ["docc", "doctor"]
