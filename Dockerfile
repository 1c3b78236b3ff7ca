ARG GO_IMAGE=docker.io/library/golang:1.26
ARG TOOLS_BASE_IMAGE=docker.io/library/debian:stable-slim

# Go cross-compiles, so this stage runs on the builder's own platform whatever the target is.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -tags grpcnotrace \
      -ldflags "-s -w -X github.com/csi-ordinal/csi-ordinal/internal/base/version.stamped=$VERSION" \
      -o /out/ ./cmd/ordinal-* ./cmd/kubectl-ordinal

# --target tools is for the pods that copy volumes. The base must have apt, a shell and cat.
FROM $TOOLS_BASE_IMAGE AS tools
RUN apt-get update && apt-get install -y --no-install-recommends rsync && rm -rf /var/lib/apt/lists/*
COPY LICENSE /LICENSE
COPY --from=build /out/ordinal-mover /out/kubectl-ordinal /usr/local/bin/
USER 65532:65532
CMD ["ordinal-mover", "--help"]

FROM scratch AS base
COPY LICENSE /LICENSE
ENV PATH=/usr/local/bin
# A number, so that kubelet can check the controller's runAsNonRoot. Its Deployment names no user.
USER 65532:65532

# --target plugin is for jobs, such as scheduled snapshots. Every node pulls the default image, so that stays small.
FROM base AS plugin
COPY --from=build /out/kubectl-ordinal /usr/local/bin/
CMD ["kubectl-ordinal", "--help"]

FROM base
COPY --from=build /out/ordinal-proxy /out/ordinal-controller /usr/local/bin/
CMD ["ordinal-proxy", "--help"]
