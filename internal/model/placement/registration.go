package placement

import (
	"slices"

	storagev1 "k8s.io/api/storage/v1"
)

// Registration is driver's entry on node. It is nil if the driver does not run there, or if node is nil.
func Registration(node *storagev1.CSINode, driver string) *storagev1.CSINodeDriver {
	if node == nil {
		return nil
	}
	if i := slices.IndexFunc(node.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driver }); i >= 0 {
		return &node.Spec.Drivers[i]
	}
	return nil
}

// Registrations has driver's entry on each node that runs it, by the node's name.
func Registrations(nodes []*storagev1.CSINode, driver string) map[string]storagev1.CSINodeDriver {
	all := map[string]storagev1.CSINodeDriver{}
	for _, node := range nodes {
		if entry := Registration(node, driver); entry != nil {
			all[node.Name] = *entry
		}
	}
	return all
}
