# The operator's image made of a binary that is already built, and its shared libraries. See NODE_BINARY in build.sh.
FROM scratch
COPY . /
USER 65532:65532
ENTRYPOINT ["/lockstep"]
