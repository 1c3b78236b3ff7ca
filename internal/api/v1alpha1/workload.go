package v1alpha1

// WorkloadKind is the kind of a workload whose claims do not come from a StatefulSet's claim templates.
// +kubebuilder:validation:Enum=Deployment;PersistentVolumeClaim;Pod
type WorkloadKind string

const (
	// DeploymentWorkload has every claim that the Deployment's pod template names.
	DeploymentWorkload WorkloadKind = "Deployment"
	// ClaimWorkload is one claim, with all pods that mount it by name. There may be none.
	ClaimWorkload WorkloadKind = "PersistentVolumeClaim"
	// PodWorkload is a pod whose owner gives its successor the same name, with every claim that the pod names.
	PodWorkload WorkloadKind = "Pod"
)

// Workload names an object in the same namespace. It counts as one member, whatever the number of its pods.
type Workload struct {
	// Kind is Deployment, PersistentVolumeClaim, or Pod for a pod of OpenKruise or Strimzi.
	Kind WorkloadKind `json:"kind"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Member is the name of the workload's one member, as the plugin takes it: deploy/NAME, pvc/NAME, or a pod's name.
func (w Workload) Member() string {
	switch w.Kind {
	case DeploymentWorkload:
		return "deploy/" + w.Name
	case ClaimWorkload:
		return "pvc/" + w.Name
	}
	return w.Name
}
