# From the top of the checkout: docker build -f docker/Dockerfile -t ladle .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

# This base adds only certificates, /tmp and an account.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/ladle /usr/local/bin/ladle
ENTRYPOINT ["/usr/local/bin/ladle"]
