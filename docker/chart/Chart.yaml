apiVersion: v2
name: warpkin
description: Exact similarity search over time series, in shards over an existing PostgreSQL
version: 0.2.0
appVersion: 0.2.0
