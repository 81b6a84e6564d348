apiVersion: v2
name: warpkin
description: Exact similarity search over time series, in shards over an existing PostgreSQL
version: 0.1.0
appVersion: 0.1.0
