package operate

import "context"

// CheckController fails if restore, move and undo would refuse for want of a controller.
func (s Session) CheckController(ctx context.Context) error { return s.needController(ctx) }
