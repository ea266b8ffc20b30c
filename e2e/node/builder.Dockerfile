# Stands in for the Rust image. images.sh mounts the toolchain at /opt/rust and the crates at /opt/vendor.
FROM scratch
COPY . /
# The profile is the development one: on two cores an optimized build takes longer than the tests that use it.
RUN mkdir -p /tmp /usr/local/cargo && printf '%s\n' \
    'source.crates-io.replace-with = "vendored"' \
    'source.vendored.directory = "/opt/vendor"' \
    '[profile.release]' 'opt-level = 0' 'lto = "off"' 'codegen-units = 16' \
    'package.cel.opt-level = 2' 'package.antlr4rust.opt-level = 2' >/usr/local/cargo/config.toml
# Makes a new toolchain a new image, so that layers built with the old one are not reused.
ARG RUST_VERSION
ENV RUST_VERSION=${RUST_VERSION} CARGO_HOME=/usr/local/cargo PATH=/opt/rust/bin:/usr/bin
