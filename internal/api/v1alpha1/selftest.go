package v1alpha1

// What marks a run of selftest. Its namespace and its copy of the StorageClass have the run's name.
const (
	// SelftestLabel is on that namespace and that class. Its value is the run's name.
	SelftestLabel = Group + "/selftest"
	// SelftestOfAnnotation names, on the copy, the StorageClass that is being tried.
	SelftestOfAnnotation = Group + "/selftest-of"
	// SelftestFoundAnnotation says, on the copy, what the run found in its first two volumes.
	SelftestFoundAnnotation = Group + "/selftest-found"
)
