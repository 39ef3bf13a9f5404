# The gRPC and HTTP server and the Parca sidecar.
