# The server, for every role. Build it from the repository's root:
#   docker build -f deploy/Dockerfile -t dee .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
# Only `dee` is built, so the renderer and its system libraries are not needed.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --workspace --bin dee \
    && cp target/release/dee /dee

# It has glibc, libgcc and the public certificate authorities, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /dee /usr/local/bin/dee
USER 65532:65532
EXPOSE 7700/tcp 7777/udp 8000/tcp 8080/tcp
ENTRYPOINT ["/usr/local/bin/dee"]
