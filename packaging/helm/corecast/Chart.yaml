apiVersion: v2
name: corecast
description: corecast's server, and its agent on every node
type: application
version: 0.1.0
appVersion: 0.1.0
