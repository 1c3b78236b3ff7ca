package reasons

// The reasons for which a rollout ends, beside those of its swaps.
const (
	// RolledOut means that every member is as the rollout asks.
	RolledOut = "RolledOut"
	// Unhealthy means that a member is down, or that the workload is in the middle of an update.
	Unhealthy = "Unhealthy"
	// Order means that spec.order does not name every member once.
	Order = "Order"
)
