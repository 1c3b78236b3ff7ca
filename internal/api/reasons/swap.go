package reasons

// The reasons for which a swap fails.
const (
	// Mismatch means that spec.replaces does not name the members' claims as they are.
	Mismatch = "Mismatch"
	// Busy means that another swap has one of the members or volumes.
	Busy = "Busy"
	// Set means that the StatefulSet, or the other workload, is missing, or would not bring a member back.
	Set = "StatefulSet"
	// Claim means that a claim cannot be replaced.
	Claim = "Claim"
	// Source means that a snapshot or volume cannot be used.
	Source = "Source"
	// NoConsent means that the namespace of a clone's original does not allow the clone.
	NoConsent = "NoConsent"
	// NoSnapshots means that a volume's data cannot be copied.
	NoSnapshots = "NoSnapshots"
	// NoNode means that no node can take the pod with its new volumes.
	NoNode = "NoNode"
	// Unsure means that the checks cannot tell whether a pod can run beside its new volumes. spec.force goes on.
	Unsure = "Unsure"
	// NodeDown means that a member's node is not Ready, so that its pod cannot be stopped.
	NodeDown = "NodeDown"
	// SharedStorage means that a new volume would share, or may share, its disk or folder with another.
	SharedStorage = "SharedStorage"
	// Budget means that a pod cannot be evicted.
	Budget = "DisruptionBudget"
	// Quota means that the namespace has no room for a scratch claim or a snapshot.
	Quota = "Quota"
	// Driver means that the driver refused, or made something else than was asked.
	Driver = "Driver"
	// NoTools means that the swap needs the tools image, which is not installed or cannot be pulled.
	NoTools = "NoTools"
	// NoRoom means that the data does not fit on a new volume.
	NoRoom = "NoRoom"
	// Files means that a mover cannot read a file, or cannot give its copy the same owner.
	Files = "Files"
	// Network means that a mover cannot be reached.
	Network = "Network"
	// Mover means that a mover's pod cannot run, was lost, or has failed.
	Mover = "Mover"
	// CopyDiffers means that the verification has found a difference between a volume and its copy.
	CopyDiffers = "CopyDiffers"
	// Deadline means that spec.deadline has passed.
	Deadline = "Deadline"
	// Cancelled means that the swap or its namespace was deleted.
	Cancelled = "Cancelled"
	// NotReady means that the volumes were switched, and a pod has not become Ready on them.
	NotReady = "NotReady"
)
