version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  ignore_only:
    SERVICE_SUFFIX:
      - proto/gpusym/v1/symbolizer.proto
    # A streaming method shares its messages with its unary twin.
    RPC_REQUEST_RESPONSE_UNIQUE:
      - proto/gpusym/v1/symbolizer.proto
    RPC_REQUEST_STANDARD_NAME:
      - proto/gpusym/v1/symbolizer.proto
    RPC_RESPONSE_STANDARD_NAME:
      - proto/gpusym/v1/symbolizer.proto
breaking:
  use:
    - FILE
