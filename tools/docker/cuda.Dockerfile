# Runs programs on NVIDIA GPUs. The wheels come from tools/release. See docs/building.md.
FROM nvidia/cuda:13.0.1-base-ubuntu24.04

COPY tools/docker/setup /opt/docc/tools/docker/setup
RUN /opt/docc/tools/docker/setup system
COPY requirements/torch-cuda.txt /opt/docc/
RUN --mount=type=bind,source=dist,target=/wheels \
    /opt/docc/tools/docker/setup run /opt/venv /wheels cuda && \
    /opt/venv/bin/pip install --no-cache-dir --requirement /opt/docc/torch-cuda.txt

# Any user id works, also one that the image does not know.
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/tmp \
    USER=docc \
    DOCC_TMP=/tmp/docc \
    CUDA_HOME=/usr/local/cuda \
    LANG=C.UTF-8
WORKDIR /work
USER 1000
CMD ["docc", "doctor"]
