package v1alpha1

// A browse is one pod. The plugin creates it with a scheduling gate, and the controller gives it its claims.
const (
	// BrowseLabel marks the pod and the claims of a browse. Its value is the pod's name.
	BrowseLabel = Group + "/browse"
	// BrowseGate keeps the pod off the nodes until the controller has checked its volumes.
	BrowseGate = BrowseLabel
	// BorrowsLabel marks the pod of a browse of kept volumes. The admission policy ordinal-browses says who may set it.
	BorrowsLabel = Group + "/borrows"
	// AwaitsVolumeLabel marks a claim that reuse has made name a volume which a browse had. Its value is the PV's UID.
	AwaitsVolumeLabel = Group + "/awaits-volume"
	// BrowseRequestAnnotation is, on the pod, what the plugin asks for, as JSON.
	BrowseRequestAnnotation = "browse." + Group + "/request"
	// BrowseStatusAnnotation is, on the pod, how far the controller has come, as JSON.
	BrowseStatusAnnotation = "browse." + Group + "/status"
	// BrowseRenewedAnnotation is, on the pod, a value that the plugin keeps changing for as long as it runs.
	BrowseRenewedAnnotation = "browse." + Group + "/renewed"
)
