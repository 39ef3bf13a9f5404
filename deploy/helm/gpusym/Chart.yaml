apiVersion: v2
name: gpusym
description: A pprof-compatible GPU profile symbolizer, in front of Parca or on its own
type: application
version: 0.1.0
appVersion: 0.1.0
