package v1alpha1

const (
	// PopulatePolicyName names the MutatingAdmissionPolicy that adds [MemberVolumeRef] to StatefulSets' new claims, and its binding.
	PopulatePolicyName = "ordinal-populate"
	// PopulateLabel makes that policy apply in a namespace that has it with the value "true".
	PopulateLabel = Group + "/populate"
)
