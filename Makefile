SERVERS := go run ./tools/servers

.PHONY: build test test-all lint bench demo

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ladle ./cmd/ladle

# Results depend on the servers, which Go's test cache cannot see.
test:
	$(SERVERS) go test -count=1 -timeout 10m -tags servers ./...

test-all:
	$(SERVERS) -set cluster go test -count=1 -timeout 25m -tags servers,cluster ./...

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(SERVERS) -set lint sh -ec 'PATH=$$LADLE_TEST_LINTERS:$$PATH; \
		golangci-lint run; ruff check --no-cache; ruff format --no-cache --check; mypy'

# For one case: make bench BENCH='-databases postgres -tables lineitem -formats orc'
bench: build
	$(SERVERS) -set bench go run ./tools/bench $(BENCH)

demo:
	go run ./tools/demo
