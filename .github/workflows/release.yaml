# Publishes a version. docs/development/contributing.md says what the repository needs for that.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  vulnerabilities:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make vulncheck

  publish:
    needs: [test, vulnerabilities]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ${{ vars.REGISTRY }}
      IMAGE: ${{ vars.REGISTRY }}/csi-ordinal:${{ github.ref_name }}
      TOOLS_IMAGE: ${{ vars.REGISTRY }}/csi-ordinal-tools:${{ github.ref_name }}
      DIST_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      LAB_DIR: /tmp/csi-ordinal-tools
    steps:
      - name: Check the repository's settings
        env:
          HAS_LOGIN: ${{ secrets.REGISTRY_USERNAME != '' && secrets.REGISTRY_PASSWORD != '' }}
        run: |
          if [[ ! $REGISTRY =~ ^[a-z0-9.:-]+(/[a-z0-9._-]+)+$ || $HAS_LOGIN != true ]]; then
            echo "::error::Set the variable REGISTRY to HOST/PATH in lower case, and the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD."
            exit 1
          fi
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      # The tools image runs apt on each platform.
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3

      - name: Build the plugin's archives, the chart and the SBOM
        run: |
          sanity/lab/lab install release
          echo "$LAB_DIR/release/bin" >>"$GITHUB_PATH"
          make release-files

      - name: Log in to the registry
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"

      # Both images are built before either is pushed. The second round comes from the builder's cache.
      - name: Build and push the images
        run: |
          build() { docker buildx build --platform linux/amd64,linux/arm64 --build-arg "VERSION=$VERSION" --sbom=true "$@" .; }
          build --tag "$IMAGE"
          build --tag "$TOOLS_IMAGE" --target tools
          build --tag "$IMAGE" --push
          build --tag "$TOOLS_IMAGE" --target tools --push

      - name: Push the chart
        run: helm push "dist/csi-ordinal-${VERSION#v}.tgz" "oci://$REGISTRY/charts"

      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease=${{ contains(github.ref_name, '-') }}
