// Package swap tests VolumeSwaps against a real API server, controller manager and scheduler, with
// stand-ins for kubelets and a driver. The tests carry the build tag "api".
package swap
