package fakenode

// DropVolume deletes a volume at the backend, as an admin can behind Kubernetes' back.
func (w *World) DropVolume(id string) { w.deleteVolume(id) }
