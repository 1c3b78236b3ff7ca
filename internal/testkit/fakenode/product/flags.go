package product

// ShortWaits are the controller's flags for waits that a test can sit out. A flag that comes after them wins.
func ShortWaits() []string {
	return []string{"--probation=1s", "--driver-error-wait=2s", "--unstage-wait=3s", "--resize-wait=4s", "--max-stopped=16"}
}
