// Package populator tests the controller's populator on a real control plane, with stand-ins for kubelets and the provisioner.
package populator
