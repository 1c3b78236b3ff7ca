// Package api tests the proxy and the controller against a real API server, under the shipped
// RBAC. It has no kubelets. Run it with make test-api.
package api
