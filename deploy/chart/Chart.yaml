apiVersion: v2
name: rbacd
description: A stateless HTTP policy decision point for Argo CD RBAC
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
keywords: [argocd, rbac, authorization]
