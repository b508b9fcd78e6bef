apiVersion: v2
name: dee
description: One DEE world, kept in a PostgreSQL database that you provide
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
