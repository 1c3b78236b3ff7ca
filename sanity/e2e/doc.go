// Package e2e tests the product between real kubelets, the upstream sidecars and the reference
// driver. Its tests run inside the lab, under the build tag "e2e"; the longer ones also need "full".
//
// The harness_ files hold what the tests share. A test that disturbs a node or the API server
// must not call t.Parallel, and must leave n1 alone, where all controllers run.
package e2e
