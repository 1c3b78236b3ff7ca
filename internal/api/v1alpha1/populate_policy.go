package v1alpha1

const (
	// PopulatePolicyName names the MutatingAdmissionPolicy that adds [MemberVolumeRef] to StatefulSets' new claims, and its binding.
	PopulatePolicyName = "ordinal-populate"
	// PopulateLabel, on a namespace and with the value "true", makes that policy apply there.
	PopulateLabel = Group + "/populate"
)
